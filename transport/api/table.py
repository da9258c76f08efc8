"""Reads calls.txt and constants.txt."""
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from kinds import KINDS, Kind

HERE = Path(__file__).parent
ARGUMENT = re.compile(r"([({<]?)(?:(\w+):)?(\w+)(\[\])?([*&]?)(\??)(\^?)([)}>]?)")
FORMS = {"nb": "launch", "run": "run", "keep": "keep", "begin": "begin"}


@dataclass(frozen=True)
class Argument:
    name: str
    kind_name: str
    is_array: bool = False
    direction: str = ""  # "", "*" or "&"
    is_unchecked: bool = False
    is_generic: bool = False
    opens: str = ""
    closes: str = ""

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    @property
    def is_value(self) -> bool:
        return not (self.is_array or self.direction or self.kind.is_pointer
                    or self.kind_name == "text")

    def c_type(self, is_large: bool) -> str:
        base = self.kind.large if is_large and self.kind.large else self.kind.c
        if self.kind.is_pointer:
            return base
        return f"{base} " if self.is_value else f"{'' if self.direction else 'const '}{base} *"


@dataclass(frozen=True)
class Call:
    name: str
    flags: frozenset[str]
    worker: str = ""
    leading: list[str] = field(default_factory=list)  # constants for the worker
    arguments: list[Argument] = field(default_factory=list)  # the worker's
    trailing: list[Argument] = field(default_factory=list)  # those that only this form has
    form: str = ""  # what becomes of the request: one of FORMS
    is_large: bool = False

    @property
    def parameters(self) -> list[Argument]:
        return self.arguments + self.trailing

    @property
    def symbol(self) -> str:
        return f"MPI{'' if self.name.startswith('X_') else '_'}{self.name}"

    def prototype(self, prefix: str = "") -> str:
        listed = ", ".join(a.c_type(self.is_large) + a.name for a in self.parameters)
        rest = "MPIX_ANY_ARGUMENTS" if "unlisted" in self.flags else "void"
        return f"int {prefix}{self.symbol}({listed or rest})"


def rows(name: str) -> Iterator[list[str]]:
    text = re.sub(r"^#.*", "", (HERE / name).read_text(), flags=re.M)
    return (line.split() for line in text.replace("\n  ", " ").splitlines() if line)


def read_argument(word: str) -> Argument:
    match = ARGUMENT.fullmatch(word)
    if not match or match[3] not in KINDS:
        raise SystemExit(f"calls.txt: '{word}' is no argument")
    return Argument(match[2] or match[3], match[3], bool(match[4]), match[5], bool(match[6]),
                    bool(match[7]), match[1], match[8])


def forms_of(call: Call) -> list[Call]:
    request = [read_argument("request:request*")]
    if not call.flags & {"p2p", "coll", *FORMS}:
        return [call]
    status = [a for a in call.arguments if a.kind_name == "status"]
    info = [read_argument("info")] if "coll" in call.flags else []
    call = replace(call, arguments=[a for a in call.arguments if a not in status])
    if not call.flags & {"p2p", "coll"}:
        form = next(FORMS[flag] for flag in call.flags & FORMS.keys())
        outcome = request if form in ("launch", "keep") else status
        return [replace(call, form=form, trailing=outcome)]
    return [replace(call, form="run", trailing=status),
            replace(call, name=f"I{call.name.lower()}", form="launch", trailing=request),
            replace(call, name=f"{call.name}_init", form="keep", trailing=info + request)]


def read_call(name: str, words: list[str]) -> list[Call]:
    work = next((w for w in words if w[0] == "="), name.lower().removeprefix("x_"))
    worker, *leading = re.findall(r"[\w|]+", work)
    words = words + ["+anytime", "+conly"] * ("+tool" in words)
    forms = forms_of(Call(name, frozenset(w[1:] for w in words if w[0] == "+"), worker, leading,
                          [read_argument(w) for w in words if w[0] not in "+="]))
    return forms + [replace(form, name=f"{form.name}_c", is_large=True)
                    for form in forms if "c" in form.flags]


def read_calls(is_standard: bool = False) -> list[Call]:
    calls: list[Call] = []
    abbreviations: dict[str, list[str]] = {}
    for name, *words in rows("calls.txt"):
        if name[0] == "$":
            abbreviations[name] = words[1:]
        elif name == "+missing:":
            for word in words:
                bare, _, large = word.partition("+")
                calls += read_call(f"X_{bare}", ["+missing", "+unlisted", "+conly", f"+{large}"])
        else:
            calls += read_call(name, [w for word in words for w in abbreviations.get(word, [word])])
    return [call for call in calls if not (is_standard and "mpich" in call.flags)]


@dataclass(frozen=True)
class Constant:
    kind: str
    name: str
    text: str

    @property
    def is_handle(self) -> bool:
        return self.kind[0].isupper()

    @property
    def fortran(self) -> int:
        value = int(self.text, 0) + {"size": -1, "key": 1}.get(self.kind, 0)
        return value - (1 << 32) if value >= 1 << 31 else value


def read_constants(is_standard: bool = False) -> list[Constant]:
    listed = [(kind, *word.split("=")) for kind, *words in rows("constants.txt") for word in words]
    constants = [Constant(kind, f"MPI_{name}", values.split("/")[-1 if is_standard else 0])
                 for kind, name, values in listed]
    return [constant for constant in constants if constant.text != "-"]
