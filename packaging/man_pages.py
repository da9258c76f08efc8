"""man_pages.py FOLDER VERSION EMULATOR PROGRAM...: writes a man page for each --help.

The first program's table of commands gives a page for each of them too. EMULATOR is a CMake list:
the command that runs a program of another architecture, or nothing.

A help begins with "usage:". Its other lines are prose if they are not indented, rows of a table if
they have two columns or begin with a dash, and examples otherwise.
"""
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

OPTION = re.compile(r" {2,6}(-\S+(?: \S+)*)(?:  +(.*))?$")
NAMED = re.compile(r"  (\S+(?: \S+)?)  +([^#\s].*)$")
VARIABLES = {
    "VERBSCOPE_AUTO": "Where a site records every job: the folder for the traces, or off.",
    "VERBSCOPE_LOG": "The topics on which commands that read traces write a debug log: model, "
                     "graph or all.",
    "VERBSCOPE_MPI_LIBRARY": "The MPI library through which diagnose joins the other processes "
                             "that a launcher has started.",
    "VERBSCOPE_VERDICT": "The silence after which record prints a verdict in the job's log, "
                         "such as 10m; or off, for no verdict at all.",
}


@dataclass
class Row:
    term: str
    lines: list[str]


@dataclass
class Help:
    synopsis: list[str] = field(default_factory=list)
    description: list[str] = field(default_factory=list)  # "" parts paragraphs
    names: list[Row] = field(default_factory=list)
    options: list[Row] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    status: list[str] = field(default_factory=list)


def parse(text: str) -> Help:
    lines = text.splitlines()
    page = Help(synopsis=[lines.pop(0).split(None, 1)[1]])
    while lines and lines[0].startswith(" "):
        page.synopsis.append(lines.pop(0).strip())
    prose = page.description
    row = None
    for line in lines:
        option, named = OPTION.match(line), NAMED.match(line)
        if not line.startswith(" "):
            row = None
            if line.startswith("Exits"):
                prose = page.status
            if line.lower() not in ("examples:", "options:"):
                prose.append(line)
        elif option:
            row = Row(option[1], [option[2]] if option[2] else [])
            page.options.append(row)
            prose = page.remarks
        elif row and line.startswith("   "):
            row.lines.append(line.strip())
        elif named:
            row = Row(named[1], [named[2]])
            page.names.append(row)
        else:
            page.examples.append(line[2:])
            prose = page.remarks
    return page


def escape(text: str) -> str:
    """So that troff prints it as it is, and it can be pasted."""
    for plain, safe in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"),
                        ("~", r"\(ti"), ("^", r"\(ha")):
        text = text.replace(plain, safe)
    return r"\&" + text if text.startswith(".") else text


def paragraphs(lines: list[str]) -> list[str]:
    blocks = [block.strip() for block in "\n".join(lines).split("\n\n") if block.strip()]
    return [line for block in blocks for line in [".PP", *map(escape, block.splitlines())]][1:]


def verbatim(lines: list[str]) -> list[str]:
    return [".nf", *map(escape, lines), ".fi"] if lines else []


def table(rows: list[Row]) -> list[str]:
    out = []
    for row in rows:
        has_columns = any("  " in line for line in row.lines)
        out += [".TP", rf"\fB{escape(row.term)}\fR"]
        out += verbatim(row.lines) if has_columns else map(escape, row.lines)
    return out


def summary(page: Help) -> str:
    sentence = " ".join(page.description).strip().split(". ")[0].rstrip(".")
    return sentence[:1].lower() + sentence[1:]


def render(name: str, job: str, page: Help, version: str, others: list[str]) -> str:
    sections = {
        "NAME": [rf"{escape(name)} \- {escape(job)}"],
        "SYNOPSIS": [escape(line) + "\n.br" for line in page.synopsis[:-1]]
        + [escape(page.synopsis[-1])],
        "DESCRIPTION": paragraphs(page.description) + table(page.names),
        "OPTIONS": table(page.options),
        "NOTES": paragraphs(page.remarks),
        "ENVIRONMENT": table([Row(term, [text]) for term, text in VARIABLES.items()])
        if name == "verbscope" else [],
        "EXAMPLES": verbatim(page.examples),
        "EXIT STATUS": paragraphs(page.status),
        "SEE ALSO": [",\n".join(rf"\fB{escape(other)}\fR(1)" for other in others), ".PP",
                     "The manual is in share/doc/verbscope, below the same prefix as this page."],
    }
    out = [f'.TH {escape(name.upper())} 1 "" "verbscope {version}" "User Commands"', ".nh", ".ad l"]
    for title, body in sections.items():
        out += [f".SH {title}", *body] if body else []
    return "\n".join(out) + "\n"


def ask(emulator: list[str], program: Path, *words: str) -> Optional[Help]:
    is_script = program.read_bytes().startswith(b"#!")
    text = subprocess.run([*([] if is_script else emulator), str(program), *words, "--help"],
                          capture_output=True, check=False, encoding="utf-8").stdout
    if text.lower().startswith(f"usage: {program.name}"):
        return parse(text)
    print("no help, and so no man page:", program.name, *words, file=sys.stderr)
    return None


def main(folder: Path, version: str, emulator: list[str], programs: list[Path]) -> None:
    top = programs[0].name
    pages = {program.name: (summary(page), page) for program in programs
             if (page := ask(emulator, program))}
    for row in pages[top][1].names:
        if page := ask(emulator, programs[0], row.term):
            pages[f"{top}-{row.term}"] = (row.lines[0], page)
    folder.mkdir(parents=True, exist_ok=True)
    for name, (job, page) in pages.items():
        others = sorted(set(pages) - {top}) if name == top else [top]
        (folder / f"{name}.1").write_text(render(name, job, page, version, others), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], [word for word in sys.argv[3].split(";") if word],
         [Path(word) for word in sys.argv[4:]])
