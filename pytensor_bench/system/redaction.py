"""Keeping credentials out of all that is printed, stored or published.

A token can be in an address's user, password, path or query, and nothing tells it from a name.
"""

import re
from collections.abc import Sequence

_PLACEHOLDER = "URL"
# It ends where a quote, Markdown or JSON would end it, unless that is inside its login.
_ADDRESS = r"\b[a-zA-Z][a-zA-Z\d+]*://(?:\S*@)?[^\s'\"<>\\`]*"
# As in user@host:path, which git also takes.
_SHORT = r"(?<![\w.-])[\w.-]+@[\w.-]+:[^\s'\"<>\\`]*"
_ANY = re.compile(f"{_ADDRESS}|{_SHORT}")
# In the prose of Markdown, where it is kept from becoming a link.
_UNLINKED = re.compile(r"\b[a-z+]+:&#8203;//\S*")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?'\"<>\\]*\?)[^\s'\"<>\\`)]+")
# A link to a commit may have its hash there.
_COMMIT_PAGE = re.compile(r"=[0-9a-f]{40}$")
_REPO_OPTION = re.compile(rf"(?<=--repo )(?:'[^'\s]*(?:://|@[\w.-]+:)\S*'|{_ANY.pattern})")
# As in the requirement "jax @ https://host/jax.whl".
_WHEEL = re.compile(rf"(?<=@ ){_ADDRESS}")
_ON_GITHUB = re.compile(r"(?:https://|ssh://git@|git@)github\.com[:/][\w.-]+/[\w.-]+/?")
_HOST = re.compile(r"[a-zA-Z\d+]+://[\w.:\[\]-]*(?=[/?#][^@]*$|$)")
# pip also reports a request by its path alone.
_REQUEST = re.compile(r"""(\burl(?:: |=')|connection broken by .*': |"[A-Z]+ )/[^\s']*""")


def shown(source: str) -> str:
    """A path or a project on GitHub whole, and of any other address only the host."""
    plain = without_login(source)
    if _ON_GITHUB.fullmatch(plain):
        return plain
    if "://" not in source:
        return re.sub(r"^[\w.-]+@([\w.-]+:).*", r"\1…", source)
    host = _HOST.match(plain)
    return _PLACEHOLDER if not host else plain if host[0] == plain else f"{host[0]}/…"


def without_login(text: str) -> str:
    return _LOGIN.sub("", text)


def redacted(text: str) -> str:
    """For all output. No address keeps its login or its query, and no command names a remote."""
    if "://" not in text and "--repo" not in text:
        return text
    text = without_login(_WHEEL.sub(lambda each: shown(each[0]), _REPO_OPTION.sub(_remote, text)))
    return _QUERY.sub(lambda each: each[0] if _COMMIT_PAGE.search(each[0]) else f"{each[1]}…", text)


def without_addresses(text: str) -> str:
    """For the words of git, pip or a traceback, whose every address may be a private one."""
    return _ANY.sub(lambda each: shown(each[0]), _REQUEST.sub(r"\1/…", text))


def without_parts(text: str, command: Sequence[str]) -> str:
    """A server may answer with the login or the path of the address that the command has."""
    text = without_addresses(text)
    for word in command:
        if _ANY.fullmatch(word) and not _ON_GITHUB.fullmatch(without_login(word)):
            path = re.sub(r"^[^:]*:(//[^/]*)?", "", word).partition("?")[0].strip("/")
            login = word.partition("://")[2 if "://" in word else 0].rpartition("@")[0]
            for part in filter(None, [path, login and f"{login}@"]):
                text = text.replace(part, "…")
    return text


def in_markdown(text: str) -> str:
    """For stored Markdown, whose prose may quote git or pip."""

    def hidden(found: re.Match[str]) -> str:
        return shown(found[0].replace("&#8203;", "")).replace("://", ":&#8203;//")

    return _UNLINKED.sub(hidden, redacted(text))


def _remote(found: re.Match[str]) -> str:
    address = shown(found[0].strip("'"))
    return address if _ON_GITHUB.fullmatch(address) else _PLACEHOLDER
