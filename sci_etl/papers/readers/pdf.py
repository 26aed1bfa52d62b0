"""PDF files."""

from collections.abc import Iterator
from pathlib import Path

import pypdfium2

from ..document import Document, Paragraph, UnreadableError


def read(path: Path) -> Iterator[Document]:
    try:
        with pypdfium2.PdfDocument(path) as pdf:
            texts = [page.get_textpage().get_text_range() for page in pdf]
    except pypdfium2.PdfiumError as error:
        raise UnreadableError(f"The PDF can't be opened ({error}). Download it again.") from error
    if not any(text.strip() for text in texts):
        raise UnreadableError("The PDF has no text layer. Get a copy with text.")
    pages = (" ".join(text.replace("\ufffe", "").split()) for text in texts)
    yield Document(blocks=[Paragraph(text, number) for number, text in enumerate(pages, 1) if text])
