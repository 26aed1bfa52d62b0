"""From the glyphs on a PDF's pages to headings, paragraphs and tables."""
