"""Any text as LaTeX that compiles, with no package for its script or its symbols."""

import unicodedata
from functools import lru_cache

#: Sets a character itself if the document can, and else its code. OT1, the encoding of plain
#: pdflatex, lacks some of the characters that LaTeX declares.
CHARACTER_MACRO = r"""% Other scripts need XeLaTeX, LuaLaTeX or a font encoding that has them.
\providecommand{\optsweepchar}[2]{{\def\shown{{[}U+#2{]}}\def\plain{OT1}%
  \edef\current{\csname f@encoding\endcsname}%
  \ifx\current\plain\else\ifcsname u8:\detokenize{#1}\endcsname\def\shown{#1}\fi\fi
  \ifdefined\Umathchar\def\shown{#1}\fi\shown}}"""

_GREEK = (
    "alpha beta gamma delta zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon chi psi "
    "omega Gamma Delta Theta Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATHEMATICS = (
    "λ lambda Λ Lambda ε varepsilon ϵ epsilon φ varphi ϕ phi ϑ vartheta ς varsigma ℓ ell "
    "≤ le ≥ ge ≈ approx ≠ ne ≡ equiv ∼ sim ≪ ll ≫ gg ∝ propto ∈ in ∞ infty × times ÷ div ± pm "
    "· cdot ⋅ cdot √ surd ∑ sum ∏ prod ∫ int ∂ partial ∇ nabla ‖ | ⟨ langle ⟩ rangle "
    "→ rightarrow ← leftarrow ↔ leftrightarrow ↑ uparrow ↓ downarrow † dagger ‡ ddagger • bullet"
)
_LETTERS = "ß ss æ ae Æ AE œ oe Œ OE ø o Ø O ł l Ł L ı i … dots § S £ pounds"
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}


def _pairs(text: str) -> list[tuple[str, str]]:
    words = text.split()
    return list(zip(words[::2], words[1::2], strict=True))


def _greek(name: str) -> str:
    return unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}")


_KNOWN = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{_greek(name): f"$\\{name}$" for name in _GREEK.split()},
    **{char: f"$\\{name}$" for char, name in _pairs(_MATHEMATICS)},
    **{char: f"\\{name}{{}}" for char, name in _pairs(_LETTERS)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break these would be read as its options, and a second dash as a ligature.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "-": "-{}",
    "`": "{}`{}",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "°": r"$^\circ$",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "\N{FRACTION SLASH}": "/",
}


def escape(text: str, only_codes: bool = False) -> str:
    """Text that moves to a list of tables cannot use `CHARACTER_MACRO`, and takes `only_codes`."""
    return "".join(_character(char, only_codes) for char in unicodedata.normalize("NFC", text))


@lru_cache(maxsize=4096)
def _character(char: str, only_codes: bool) -> str:
    spelled = _spelled(char)
    if spelled:
        return spelled
    code = f"{ord(char):04X}"
    if only_codes or not char.isprintable():
        return f"{{[}}U+{code}{{]}}"
    return rf"\optsweepchar{{{char}}}{{{code}}}"


def _spelled(char: str) -> str | None:
    """Write a character in ASCII, if LaTeX's own fonts have it."""
    if char in _KNOWN:
        return _KNOWN[char]
    if char.isspace():
        return " "
    if char.isascii():
        return char if char.isprintable() else None
    decomposed = unicodedata.normalize("NFD", char)
    base, marks = decomposed[0], decomposed[1:]
    if base.isascii() and base.isalpha() and marks in _ACCENTS:
        return f"\\{_ACCENTS[marks]}{{{base}}}"

    plain = unicodedata.normalize("NFKC", char)
    parts = [] if plain == char else [_spelled(part) for part in plain]
    if not (parts and all(parts)):
        return None
    text = "".join(map(str, parts))
    form = unicodedata.decomposition(char).split()[0]
    command = {"<super>": "textsuperscript", "<sub>": "textsubscript"}.get(form)
    return f"\\{command}{{{text}}}" if command else text
