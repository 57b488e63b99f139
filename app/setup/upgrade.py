"""Mends an older site's broker config, adds the page's password, and keeps the site's own edits."""

import logging
import re
import tomllib
from pathlib import Path

from dotenv import dotenv_values

from ...stream.config.web import WebConfig
from . import broker
from .files import append, create, rewrite
from .logins import PROCESSOR, new_certificate, new_password

log = logging.getLogger(__name__)

_OLD_PASSWORDS, _OLD_RULES = "mosquitto/processor.passwords", "mosquitto/processor.acl"
_SHARED = {"allow_anonymous": "false", "password_file": broker.PASSWORDS, "acl_file": broker.RULES}
_PROCESSORS = _SHARED | {"password_file": _OLD_PASSWORDS, "acl_file": _OLD_RULES}
_UNMERGEABLE = {"include_dir", "plugin", "auth_plugin", "psk_file"}
_OLD_COMMENT = "# The processor, which needs several connections. No station's password works here."
_NEW_COMMENT = "# The processor, which needs several connections. Its certificate keeps others out."


def upgrade_site(folder: Path) -> None:
    """All is checked before the first write, and a second run finishes a broken one."""
    if not (folder / broker.CONF).exists():
        raise ValueError(f"{folder / broker.CONF} does not exist: there is no site to upgrade")
    conf = _new_conf(folder) if broker.drops_queue(folder) else None
    logins = _old_logins(folder) if conf else {}
    config = _new_config(folder)
    if not (folder / broker.CERTIFICATE).exists():
        create(folder / broker.CERTIFICATE, new_certificate())
    for name, lines in logins.items():
        append(folder / name, lines)
    for name, text in {"supersite.toml": config, broker.CONF: conf}.items():
        if text:
            rewrite(folder / name, text)
            log.info("Changed %s, and kept the old one as %s.old.", name, name)
    if conf or config:
        log.info("Restart the broker, and then `supersite run`. The queue is kept.")
    _add_page_password(folder / ".env")


def _add_page_password(env: Path) -> None:
    """One that was left empty stays so."""
    variable = WebConfig().password_env
    if env.exists() and variable not in dotenv_values(env, interpolate=False):
        append(env, f"{variable}={new_password()}\n")
        log.info("Added %s to .env: the live page's login, once `run` is restarted.", variable)


def lacks_certificate(folder: Path) -> bool:
    """The site's config logs in as the processor, in a way that the broker turns away."""
    try:
        mqtt = tomllib.loads((folder / "supersite.toml").read_text("utf-8-sig"))["mqtt"]
    except (FileNotFoundError, KeyError):
        return False
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{folder / 'supersite.toml'}: {error}") from None
    return mqtt.get("username") == PROCESSOR and "cert_file" not in mqtt


def _new_conf(folder: Path) -> str:
    kept = []
    for lines in broker.sections(folder):
        own = broker.settings(lines)
        access = {key: own[key] for key in _SHARED if key in own}
        processors = access == _PROCESSORS and not own.keys() & {"cafile", "capath"}
        stations = access == _SHARED and own.get("use_username_as_clientid") == "true"
        if own.keys() & _UNMERGEABLE or ("listener" in own and not (processors or stations)):
            place = f"listener {own['listener']}" if "listener" in own else "its first part"
            raise _own_access(f"{broker.CONF}, in {place},")
        for line in lines:
            setting = broker.settings([line])
            if "per_listener_settings" in setting:
                kept += [f"{key} {value}" for key, value in _SHARED.items()]
            elif not setting.keys() & {*_SHARED, *["require_certificate"] * processors}:
                kept.append(_NEW_COMMENT if line == _OLD_COMMENT else line)
            if processors and "password_file" in setting:
                files = ["cafile"] if "certfile" in own else ["cafile", "certfile", "keyfile"]
                kept += ["require_certificate true", *(f"{k} {broker.CERTIFICATE}" for k in files)]
    return "\n".join(kept) + "\n"


def _old_logins(folder: Path) -> dict[str, str]:
    """What the processor's listener had in files of its own, to add to the shared ones."""
    passwords, rules = ((folder / name).read_text("utf-8") for name in (_OLD_PASSWORDS, _OLD_RULES))
    # Rules for no user in particular would come to hold for the stations too.
    if "pattern" in (words := broker.settings(rules.splitlines())) or list(words)[:1] != ["user"]:
        raise _own_access(_OLD_RULES)
    if passwords in (folder / broker.PASSWORDS).read_text("utf-8"):
        return {}
    if both := broker.users(folder / _OLD_PASSWORDS) & broker.users(folder / broker.PASSWORDS):
        raise ValueError(
            f"user {min(both)} is in both {_OLD_PASSWORDS} and {broker.PASSWORDS}, which become "
            "one file: rename one of the two"
        )
    return {broker.RULES: f"\n{rules}", broker.PASSWORDS: passwords}


def _new_config(folder: Path) -> str | None:
    if not lacks_certificate(folder):
        return None
    text = (folder / "supersite.toml").read_text("utf-8-sig")
    mqtt = tomllib.loads(text)["mqtt"]
    keys = ["cert_file"] if mqtt.get("tls") or "ca_file" in mqtt else ["ca_file", "cert_file"]
    lines = "".join(f'{key} = "{broker.CERTIFICATE}"\n' for key in keys)
    text, found = re.subn(r"(?m)^[ \t]*\[ *mqtt *\].*\n", lambda head: head[0] + lines, text)
    if not found:
        raise ValueError(f"add this to mqtt in supersite.toml, and run it again: {lines}")
    return text


def _own_access(place: str) -> ValueError:
    return ValueError(
        f"{place} has access settings of your own, which would come to hold for all listeners. "
        "Nothing was changed: take them out, run this again, and put back those that are safe"
    )
