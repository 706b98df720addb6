#!/usr/bin/env python3
"""Writes the man pages and the shell completions from the programs' own --help, so that they cannot go stale.

    from_help.py TRACEFIN TRACEFIN_RECORD FOLDER
"""
import gzip
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Option:
    names: list[str]
    value: str
    choices: list[str]
    text: str

    @property
    def takes_file(self) -> bool:
        return re.search(r"FILE|OUT|DIR|PATH", self.value) is not None


@dataclass
class Command:
    name: str  # of its man page: tracefin-render
    summary: str
    usage: str
    groups: dict[str, list[Option]] = field(default_factory=dict)
    examples: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)

    @property
    def flags(self) -> list[Option]:
        return [option for group in self.groups.values() for option in group if option.names[0].startswith("-")]


def output_of(*words: str) -> str:
    return subprocess.run(words, check=True, capture_output=True, encoding="utf-8").stdout


def parse_option(head: str, text: str) -> Option:
    names, _, value = re.sub(r" (\.\.\.|REQUIRED|Needs: .*)", "", head).partition(" ")
    choices = re.search(r"\{(.*)\}", value)
    listed = choices[1].split(",") if choices else []
    return Option(names.split(","), "|".join(listed) or value, listed, text)


def parse_help(name: str, *words: str) -> Command:
    summary, usage, body = output_of(*words, "--help").split("\n", 2)
    command = Command(name, summary.rstrip("."), usage.removeprefix("Usage: "))
    for title, block in re.findall(r"^(\S.*):\n((?:  .*\n)+)", body, re.MULTILINE):
        if title == "Examples":
            command.examples = [line.strip() for line in block.splitlines()]
        elif title.startswith("Commands"):
            command.commands = dict(re.findall(r"  (\S+) +(.*)", block))
        else:
            # Descriptions start in one column, on a line of their own if the flag reaches that far.
            column = re.search(r"^  -h,--help +", body, re.MULTILINE)
            assert column, f"{name} --help has a layout that this script does not know"
            for entry in re.findall(r"^  \S.*(?:\n {3,}.*)?", block, re.MULTILINE):
                head, text = entry.split("\n") if "\n" in entry else (entry[:len(column[0])], entry[len(column[0]):])
                command.groups.setdefault(title, []).append(parse_option(head.strip(), text.strip()))
    return command


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("~", "\\(ti")


def man_page(command: Command, version: str) -> str:
    lines = [f'.TH {command.name.upper()} 1 "" "{version}"', ".SH NAME",
             f"{command.name} \\- {command.summary}", ".SH SYNOPSIS", roff(command.usage)]
    if command.commands:
        lines += [".br", f"{command.name} COMMAND [OPTIONS] ...", ".SH COMMANDS"]
    for name, summary in command.commands.items():
        lines += [".TP", f"\\fB{name}\\fR", f"{roff(summary)}. See \\fBtracefin\\-{name}\\fR(1)."]
    for title, options in command.groups.items():
        lines.append(".SH " + ("ARGUMENTS" if title == "Positionals" else title.upper()))
        for option in options:
            lines += [".TP", f"\\fB{roff(', '.join(option.names))}\\fR \\fI{roff(option.value)}\\fR", roff(option.text)]
    if command.examples:
        lines += [".SH EXAMPLES", ".nf", *map(roff, command.examples), ".fi"]
    lines += [".SH SEE ALSO", "" if command.commands else "\\fBtracefin\\fR(1).",
              "The manual is in share/doc/tracefin under the same prefix, as a rule /usr."]
    return "".join(line + "\n" for line in lines if line)


BASH = """\
_tracefin() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${1##*/} flags words=
    if [[ $command == tracefin ]]; then
        case $COMP_CWORD:${COMP_WORDS[1]} in
            1:*) words="@NAMES@" ;;
            @COMMANDS@) command+=-${COMP_WORDS[1]} ;;
        esac
    fi
    case $command in
@FLAGS@
    esac
    case "$command ${COMP_WORDS[COMP_CWORD - 1]}" in
@VALUES@
        "tracefin-table table") words=$("$1" table --list 2>/dev/null | awk '/^[a-z]/ { print $1 }') ;;
    esac
    [[ $word != -* ]] || words=$flags
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; [[ $COMP_CWORD != 1 ]] || compgen -f -- "$word")
}
complete -o default -o filenames -F _tracefin tracefin tracefin-record
"""


def bash_completion(commands: list[Command]) -> str:
    names = list(commands[0].commands)
    flags = [f'        {command.name}) flags="{" ".join(name for flag in command.flags for name in flag.names)}" ;;'
             for command in commands]
    values = [f'        "{command.name} {name}") words="{" ".join(flag.choices)}"; compopt +o default 2>/dev/null ;;'
              for command in commands for flag in command.flags for name in flag.names
              if flag.value and not flag.takes_file]
    return (BASH.replace("@NAMES@", " ".join(names)).replace("@COMMANDS@", " | ".join(f"*:{name}" for name in names))
            .replace("@FLAGS@", "\n".join(flags)).replace("@VALUES@", "\n".join(values)))


ZSH = """\
#compdef tracefin tracefin-record
local command=$service program=$words[1]
local -a commands=(@SUMMARIES@)
if [[ $command == tracefin ]]; then
    if (( CURRENT == 2 )); then
        _describe command commands
    elif [[ $words[2] == (@COMMANDS@) ]]; then
        command+=-$words[2]
        shift words
        (( CURRENT-- ))
    fi
fi
local -a rest=('*:file:_files')
[[ $command == tracefin-table ]] &&
    rest+=("1:table:($($program table --list 2>/dev/null | awk '/^[a-z]/ { printf "%s ", $1 }'))")
case $command in
@FLAGS@
esac
"""


def zsh_word(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def zsh_specs(flag: Option) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r"([\[\]:\\])", r"\\\1", text)

    action = "_files" if flag.takes_file else f"({' '.join(flag.choices)})" if flag.choices else " "
    value = f":{escaped(flag.value)}:{action}" if flag.value else ""
    return [zsh_word(f"*{name}[{escaped(flag.text)}]{value}") for name in flag.names]


def zsh_completion(commands: list[Command]) -> str:
    summaries = " ".join(zsh_word(f"{name}:{summary}") for name, summary in commands[0].commands.items())
    flags = [f"    {command.name}) _arguments $rest \\\n        " +
             " \\\n        ".join(spec for flag in command.flags for spec in zsh_specs(flag)) + " ;;"
             for command in commands]
    return (ZSH.replace("@SUMMARIES@", summaries).replace("@COMMANDS@", "|".join(commands[0].commands))
            .replace("@FLAGS@", "\n".join(flags)))


def main(tracefin: str, recorder: str, folder: str) -> None:
    window = parse_help("tracefin", tracefin)
    commands = [window, parse_help("tracefin-record", recorder)]
    commands += [parse_help(f"tracefin-{name}", tracefin, name) for name in window.commands if name != "record"]
    version = output_of(tracefin, "--version").strip()
    files = {f"man/man1/{command.name}.1.gz": gzip.compress(man_page(command, version).encode(), mtime=0)
             for command in commands}
    for program in "tracefin", "tracefin-record":
        files[f"bash-completion/completions/{program}"] = bash_completion(commands).encode()
    files["zsh/_tracefin"] = zsh_completion(commands).encode()
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
