"""How the store, the journal and the archive of a data folder know that they belong together."""

import logging
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...data.times import format_time, wall_clock
from ..database import DamagedError
from ..files.sealed import BLANK_SEAL, read_sealed, write_sealed
from ..journal import FILE_NAME as JOURNAL_FILE
from ..journal import Journal
from ..notes import Event

if TYPE_CHECKING:
    from .. import Store

log = logging.getLogger(__name__)

ARCHIVE = "archive"
FILE = Path(ARCHIVE, "identity.json")
_KEYS = ("folder", "client id", "original client id")


class Identity(msgspec.Struct, frozen=True):
    folder: str
    client_id: str
    """Under which the broker keeps the folder's session."""
    original_client_id: str | None
    """In a backup or a restored copy, that of the folder that it was copied from."""
    through: int
    """No file of the archive is newer than this journal entry."""
    seal: str = BLANK_SEAL


def read_identity(data_path: Path) -> Identity | None:
    """The archive's, unless its file is missing or damaged."""
    content = read_sealed(data_path / FILE)
    return msgspec.json.decode(content, type=Identity) if content else None


def save_identity(store: "Store", through: int) -> None:
    """Call it before the archive or the journal relies on the store having come this far."""
    identity = Identity(*map(store.get, _KEYS), through=through)
    known = read_identity(store.path)
    if not known or msgspec.structs.replace(known, seal=BLANK_SEAL) != identity:
        store.sync()
        write_sealed(store.path / FILE, msgspec.json.encode(identity))


def adopt_identity(store: "Store", identity: Identity) -> None:
    for key, value in zip(_KEYS, msgspec.structs.astuple(identity), strict=False):
        store.put(key, value)


def new_client_id() -> str:
    return f"supersite-{uuid.uuid4().hex[:12]}"


def refuse_orphans(missing: Path) -> None:
    """A new store would write over the archive of a lost one."""
    if any(missing.parent.glob(f"{ARCHIVE}/**/[!.]*.*")):
        raise DamagedError(f"{missing} is missing, but its archive is there")


def check_store(store: "Store") -> None:
    identity, path = read_identity(store.path), store.db.path
    if identity and identity.folder != store.get("folder"):
        raise DamagedError(f"{path} and the archive beside it are of different data folders")
    if identity and identity.through > store.cursor:
        raise DamagedError(f"{path} is older than the archive beside it")


def check_journal(store: "Store", journal: Journal) -> None:
    if journal.folder not in (None, store.get("folder")):
        raise DamagedError(f"{journal.db.path} and {store.db.path} are of different data folders")
    if journal.pruned_through() > store.cursor:
        raise DamagedError(f"{store.db.path} is older than the journal beside it")


def open_journal(store: "Store") -> Journal:
    """For the holder of the data folder: its journal, made or made anew where it must be."""
    from ..archive import archive_lock, save_soon

    journal = Journal(store.path, create=True)
    try:
        check_journal(store, journal)
        with store.transaction():
            store.put("folder", store.get("folder") or uuid.uuid4().hex)
            store.put("client id", store.get("client id") or new_client_id())
            if journal.last_id() < store.cursor:
                _restart(store, journal)
                save_soon(store)
        if journal.folder is None:
            store.sync()
            journal.belong_to(store.get("folder"))
        if not read_identity(store.path):
            with archive_lock(store.path):
                save_identity(store, store.cursor)
    except BaseException:
        journal.close()
        raise
    return journal


def _restart(store: "Store", journal: Journal) -> None:
    """The store would pass over entries that are numbered below those it has taken in."""
    with journal.db.transaction():
        # Format 1 started a lost journal at 1 again, and never recorded what came then.
        unrecorded = [] if journal.folder else journal.read(0, count=-1, size=2**62)
        journal.continue_after(store.cursor)
        journal.put((None, *entry[1:]) for entry in unrecorded)
    now = wall_clock()
    last = max((feed.received for feed in store.feeds.all()), default=now)
    message = (
        f"{JOURNAL_FILE} was lost, or put back from an older copy, and has been made anew. "
        f"Everything recorded until {format_time(last)[:19]}Z is kept. Import any messages that "
        "had arrived after that, but were not yet recorded."
    )
    store.notes.put_event(Event("", "journal_lost", "", now, now, False, message))
    log.warning("%s", message)
