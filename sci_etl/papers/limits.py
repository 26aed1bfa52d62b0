"""What a file may cost to read. Each limit is well above what real papers and exports need."""

MAX_PAPER_BYTES = 512 * 2**20
MAX_EXPORT_BYTES = 4 * 2**30
MAX_UNPACKED_BYTES = 2**30
MAX_MARKUP_BYTES = 100 * 2**20
"""Of a web page, or the XML or LaTeX in an archive. As a tree, markup takes ten times its size."""
MAX_TEXT_CHARS = 20_000_000
TOO_MUCH_TEXT = f"It has over {MAX_TEXT_CHARS:,} characters, the limit for one paper. Split it."
MAX_STALL_SECONDS = 60
"""How long a reader may go without finishing a page or a record."""
MAX_LINE_CHARS = 2_000
"""A longer sentence or row goes on in the next line, so that any line fits into a chunk."""
