"""What the common LaTeX commands mean for a paper's text."""

from functools import cache


def _each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


# The arguments that are not text: `[` for an optional one, `{` for a required one. Any that follow are text.
SKIPPED_ARGUMENTS = {
    **_each("bibliographystyle pagestyle thispagestyle pagenumbering vspace hspace phantom hphantom vphantom", "{"),
    **_each("index hypersetup setcitestyle usetikzlibrary tikzset pgfplotsset lstset sisetup nocite noalign", "{"),
    **_each("stepcounter refstepcounter newcounter newlength linespread hyphenation enlargethispage cline", "{"),
    **_each("scalebox adjustbox tag hyperlink hypertarget foreignlanguage selectlanguage pacs", "{"),
    **_each("affiliation affil address institute email thanks orcid orcidlink authorrunning titlerunning", "[{"),
    **_each("shorttitle shortauthors ead cortext tnoteref corref fnref credit", "[{"),
    **_each("color textcolor colorbox cellcolor rowcolor arrayrulecolor rotatebox captionsetup todo", "[{"),
    **_each("documentclass documentstyle includeonly marginpar fancyhead fancyfoot deleted sout", "[{"),
    **_each("setlength addtolength setcounter addtocounter resizebox fontsize markboth numberwithin", "{{"),
    **_each("addcontentsline definecolor", "{{{"),
    **_each("makebox framebox footnotemark hyperref addlinespace linebreak pagebreak printbibliography", "[["),
    "author": "[{[",
    "icmlauthor": "{{",
    "icmlaffiliation": "{{",
    "icmlcorrespondingauthor": "{{",
    "rule": "[{{",
    "parbox": "[[[{",
    "raisebox": "{[[",
    "newtheorem": "{[{[",
    "newcolumntype": "{[{",
}
ENVIRONMENT_ARGUMENTS = {
    **_each("tabular longtable supertabular array subfigure subtable tblr NiceTabular deluxetable", "[{"),
    **_each("tabular* tabularx tabulary xltabular", "{[{"),
    **_each("multicols adjustbox alignat spacing otherlanguage", "{"),
    **_each("wrapfigure wraptable", "[{[{"),
    "minipage": "[[[{",
    "adjustwidth": "{{",
}
TABULARS = {"tabular", "tabularx", "tabulary", "longtable", "supertabular", "xltabular", "tblr", "NiceTabular"}
TABULARS |= {"deluxetable"}
FORMULAS = {"equation", "align", "alignat", "eqnarray", "gather", "multline", "flalign", "displaymath", "math"}
NOT_TEXT = {"thebibliography", "tikzpicture", "picture", "pspicture", "filecontents", "CCSXML", "references"}
DEFINING = {"newcommand", "renewcommand", "providecommand", "DeclareRobustCommand", "DeclareMathOperator", "let"}
DEFINING |= {"def", "gdef", "edef", "xdef", "newenvironment", "renewenvironment"}
HEADINGS = {"part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph", "bmhead"}
STRUCTURAL = HEADINGS | TABULARS | NOT_TEXT | {"table", "figure", "document", "caption", "footnote", "item", "par"}
STRUCTURAL |= {"cite", "citep", "citet", "ref", "label", "input", "bibliography", "maketitle", "author", "begin", "end"}
SWITCHES = {"bf", "it", "em", "rm", "sc", "sf", "tt", "cal", "bfseries", "itshape", "small", "noindent", "centering"}
ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdck",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        strict=True,
    )
)
ACCENTS |= {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307", "vec": "\u20d7", "not": "\u0338"}

# Commands that are simpler to state in LaTeX itself.
PRELUDE = r"""
\def\texorpdfstring#1#2{#1} \def\binom#1#2{C(#1, #2)} \def\enquote#1{“#1”} \newcommand\replaced[3][]{#2}
\newcommand\SI[3][]{\num{#2} \si{#3}} \newcommand\qty[3][]{\num{#2} \si{#3}} \def\tnote#1{\textsuperscript{#1}}
\newcommand\SIrange[4][]{\num{#2}–\num{#3} \si{#4}} \newcommand\qtyrange[4][]{\num{#2}–\num{#3} \si{#4}}
\newcommand\numrange[3][]{\num{#2}–\num{#3}} \def\ang#1{#1°} \def\keywords#1{\par Keywords: #1\par}
\newcommand\twocolumn[1][]{#1}
\def\tablehead#1{#1\\\midrule} \def\tablecaption{\caption} \def\tablenotemark#1{\textsuperscript{#1}}
"""

_SYMBOLS = {
    **{character: character for character in "%&$#_{}"},
    **_each(", ; : > quad qquad enspace thinspace hfill newline and And AND space", " "),
    **_each("! - / @ left right big Big bigg Bigg bigl bigr Bigl Bigr xspace protect relax limits", ""),
    **{name: f" {name} " for name in ("log", "ln", "exp", "sin", "cos", "tan", "tanh", "max", "min", "lim", "det")},
    " ": " ",
    "\n": " ",
    "|": "‖",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "degree": "°",
    "textdegree": "°",
    "sim": "~",
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "neq": "≠",
    "to": "→",
    "textless": "<",
    "textgreater": ">",
    "lt": "<",
    "gt": ">",
    "textbackslash": "\\",
    "textunderscore": "_",
    "textasciitilde": "~",
    "upmu": "μ",
    "checkmark": "✓",
    "S": "§",
}
_UNITS = """pico=p nano=n micro=μ milli=m centi=c deci=d kilo=k mega=M giga=G tera=T meter=m metre=m gram=g kilogram=kg
    second=s minute=min hour=h day=d liter=L litre=L mole=mol molar=M kelvin=K celsius=°C degreeCelsius=°C ampere=A
    volt=V watt=W joule=J newton=N pascal=Pa hertz=Hz ohm=Ω siemens=S tesla=T farad=F coulomb=C percent=%
    electronvolt=eV angstrom=Å decibel=dB per=/ squared=^2 cubed=^3 degree=°"""
UNITS = dict(pair.split("=") for pair in _UNITS.split())


def symbol(name: str) -> str | None:
    return _SYMBOLS[name] if name in _SYMBOLS else _library_symbols().get(name)


@cache
def _library_symbols() -> dict[str, str]:
    from pylatexenc.latex2text import get_default_latex_context_db

    texts = {spec.macroname: spec.simplify_repl for spec in get_default_latex_context_db().iter_macro_specs()}
    return {
        name: text for name, text in texts.items() if isinstance(text, str) and 0 < len(text) < 4 and "%" not in text
    }


FIELDS = {"title": "title", "icmltitle": "title", "abstract": "abstract", "date": "date", "doi": "doi"}
FIELDS |= {"acmDOI": "doi", "acmYear": "date", "pubyear": "date"}
