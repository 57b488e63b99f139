"""One function as a method's command, `supersite fit NAME`, and as `supersite.fit.NAME`."""

import importlib
import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from ...models.settings import Settings
from ..cli.file_options import Interval, Sheet, Stamps, TimeZero
from ..cli.options import (
    ConfigFile,
    DateOrder,
    Files,
    GasesIn,
    OptionalStation,
    OutputFolder,
    Timezone,
)
from ..cli.overrides import converted
from .keywords import as_option, is_list
from .setting_options import Setting, plain_type, settings_of

if TYPE_CHECKING:
    from ..inputs.paths_and_frames import GivenFiles
    from .result import FitResult

log = logging.getLogger(__name__)

Run = Callable[..., "FitResult"]
_OF_READING = {
    "timezone": Timezone, "date_order": DateOrder, "stamps": Stamps, "interval": Interval,
    "time_zero": TimeZero, "sheet": Sheet, "gases_in": GasesIn,
}  # fmt: skip
_OF_INPUTS = {"station": OptionalStation, **_OF_READING, "config": ConfigFile}


@dataclass(frozen=True)
class Method:
    run: Run
    structs: Sequence[type[Settings]]
    without: Sequence[str]
    files: Any

    @property
    def name(self) -> str:
        return self.run.__name__

    @cached_property
    def settings(self) -> dict[str, Setting]:
        every = (setting for struct in self.structs for setting in settings_of(struct))
        return {setting.name: setting for setting in every if setting.name not in self.without}

    @cached_property
    def own(self) -> dict[str, Parameter]:
        """The function's parameters after its inputs."""
        return dict(list(inspect.signature(self.run).parameters.items())[1:])

    @cached_property
    def options(self) -> dict[str, Parameter]:
        """Its own, then its settings, then those that say how to read files."""
        kinds = {name: own.annotation for name, own in self.own.items()}
        for name, setting in self.settings.items():
            if not hasattr(kinds.get(name), "__metadata__"):
                kinds[name] = setting.annotation(kinds.get(name))
        kinds |= {name: kind for name, kind in _OF_INPUTS.items() if name not in self.without}
        defaults = {name: own.default for name, own in self.own.items()}
        return {name: _keyword(name, kind, defaults.get(name)) for name, kind in kinds.items()}

    def as_command(self) -> Callable[..., None]:
        # Taken as lists, since of an option that is repeated the parser keeps only the last.
        single = {
            name: option.replace(annotation=Annotated[list[Path] | None, get_args(kind)[1]])
            for name, option in self.options.items()
            if name in self.own and plain_type(kind := option.annotation) is Path
        }

        def command(files: list[Path] | None, output: Path, **options: Any) -> None:
            options |= {name: _only(name, options[name]) for name in single if options[name]}
            result = self._fit(files or [], options)
            result.save(output)
            if result.failures:
                raise ValueError(" ".join(result.failures))

        nested = {name for name, setting in self.settings.items() if setting.is_nested}
        files = _keyword("files", self.files, Parameter.empty if self.files is Files else None)
        options = (option for name, option in (self.options | single).items() if name not in nested)
        parameters = [files, _keyword("output", OutputFolder, Parameter.empty), *options]
        vars(command)["__signature__"] = Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__doc__ = self.run.__doc__
        return command

    def as_function(self) -> Run:
        options = {**self.options, "output": _keyword("output", OutputFolder, None)}
        keywords = (option.replace(annotation=Parameter.empty) for option in options.values())
        signature = Signature([Parameter("files", Parameter.VAR_POSITIONAL), *keywords])

        def function(*files: Any, **given: Any) -> "FitResult":
            from ..inputs.paths_and_frames import frames_as_files

            signature.bind(*files, **given)
            with frames_as_files() as saved:
                paths = saved.several(files)
                if not paths and self.files is Files:
                    raise ValueError(f"fit.{self.name} needs a file or a frame")
                given = {
                    name: self._as_on_command_line(options[name], value, saved)
                    for name, value in given.items()
                    if value is not None
                }
                output = given.pop("output", None)
                result = self._fit(paths, given)
            for failure in result.failures:
                log.warning("%s", failure)
            if output:
                result.save(output)
            return result

        helps = (f"    {name}: {get_args(o.annotation)[1].help}" for name, o in options.items())
        function.__doc__ = "\n".join([inspect.getdoc(self.run) or "", "", "Args:", *helps])
        function.__name__ = function.__qualname__ = self.name
        function.__module__ = "supersite.fit"
        vars(function)["__signature__"] = signature
        return function

    def _fit(self, files: list[Path], options: dict[str, Any]) -> "FitResult":
        from ..inputs.checked import FitInputs
        from .provenance import inputs_of

        given = {name: value for name, value in options.items() if value is not None}
        own = {name: given.pop(name) for name in self.own.keys() & given.keys()}
        reading = {name: given.pop(name) for name in _OF_READING.keys() & given.keys()}
        config, station = given.pop("config", None), given.pop("station", None)
        inputs = FitInputs.of(files, config, station=station, reading=reading, given=given)
        # Before the fit, during which an instrument may add to its file.
        read = inputs_of(self.name, inputs, own)
        return self.run(inputs, **own)._made_from(read)

    def _as_on_command_line(self, option: Parameter, value: Any, saved: "GivenFiles") -> Any:
        """A keyword as the function takes it. A setting is checked later, with the others."""
        kind = plain_type(option.annotation)
        if kind is Path:
            return saved.one(_only(option.name, value) if type(value) in (list, tuple) else value)
        if kind == list[Path]:
            return saved.several(value)
        value = as_option(option.name, value, kind)
        if option.name in self.settings.keys() - self.own.keys():
            if self.settings[option.name].is_list and isinstance(value, Mapping):
                return [f"{name}={each}" for name, each in value.items()]
            return value
        if isinstance(value, Mapping):
            value = [f"{name}={_text(members)}" for name, members in value.items()]
        if kind == list[str]:
            return [str(each) for each in value] if is_list(value) else [str(value)]
        return converted(_text(value) if kind is str else value, kind, option.name)


def method(
    *settings: type[Settings], without: Sequence[str] = (), files: Any = Files
) -> Callable[[Run], Method]:
    """Make a method of a function that takes `FitInputs` and then its own options.

    Every field of the `settings` is an option too, unless it is listed in `without`, and reaches
    the function through `FitInputs.settings`. `files` is the argument's type, if it is optional.
    """
    return lambda run: Method(run, settings, without, files)


def all_methods() -> list[Method]:
    """The function NAME of each module `methods/NAME/fit.py`."""
    names = sorted(path.parent.name for path in Path(__file__).parent.glob("*/fit.py"))
    return [getattr(importlib.import_module(f".{name}.fit", __package__), name) for name in names]


def _keyword(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _only(option: str, files: Sequence[Any]) -> Any:
    if len(files) != 1:
        raise ValueError(f"--{option} takes one file, but {len(files)} were given")
    return files[0]


def _text(value: Any) -> str:
    return ",".join(map(str, value)) if is_list(value) else str(value)
