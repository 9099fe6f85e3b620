"""A question's options and file, and the settings that they merge into."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..frameworks.run import trainer_of
from ..settings.fields import Fields
from ..settings.layers import Layer, Options
from ..settings.merge import Settings, merge
from ..settings.naming import Naming
from .global_batch import in_samples

if TYPE_CHECKING:
    from ..frameworks.script import ScriptedRun
    from ..scripts.reading import ScriptFile
    from ..sources.files import Files


class Inputs:
    def __init__(
        self,
        options: Mapping[str, object],
        naming: Naming,
        config: Path | None = None,
        files: "Files | None" = None,
        resumed: Sequence[Layer] = (),
    ) -> None:
        """`options` are as typed, by their long names. `resumed` is what a checkpoint imposes."""
        self.options = options
        self.naming = naming
        self.config = config
        self.files = files
        self.resumed = resumed

    def for_config(self, config: Path | None, files: "Files | None" = None) -> "Inputs":
        return Inputs(self.options, self.naming, config, files, self.resumed)

    def settings(self, **other_options: object) -> Settings:
        """Of a script with several runs, what they agree on."""
        above = self._layers_above_the_file(other_options)
        if self.script is None:
            return self._merged(*above, *self._layers_of_config)
        from ..scripts.merging import as_one

        return self._merged(*above, self.script.recipe(as_one(self._runs(above))))

    def settings_of_each_run(self) -> Iterator[Settings]:
        above = self._layers_above_the_file({})
        if self.script is None:
            yield self._merged(*above, *self._layers_of_config)
        for run in self._runs(above):
            assert self.script
            yield self._merged(*above, self.script.recipe(run))

    def global_batch(self, given: object, /, **other_options: object) -> object:
        """In samples, if it was given as `keep` or in tokens."""

        def without_it(**more: object) -> Settings:
            return self.settings(**{**other_options, Fields.global_batch.name: None, **more})

        return in_samples(given, without_it, self.naming)

    def _merged(self, *layers: Layer) -> Settings:
        settings = merge([*self.resumed, *layers], self.naming)
        trainer_of(settings)  # a misspelt name is reported before anything that depends on it
        return settings

    def _layers_above_the_file(self, other_options: Mapping[str, object]) -> list[Layer]:
        values = {**self.options, **other_options}
        if given := values.get(Fields.global_batch.name):
            values[Fields.global_batch.name] = self.global_batch(given, **other_options)
        options = Options(values, self.naming)
        if self.config is None:
            return [options]
        from ..sources.kinds import FileKind
        from .comment import with_comment

        if self._opened().kind(self.config) is FileKind.SAVED:
            return [options]
        return with_comment(
            options, self._opened().text(self.config), str(self.config), self.naming
        )

    def _opened(self) -> "Files":
        from ..sources.files import Files

        self.files = self.files or Files()
        return self.files

    @cached_property
    def script(self) -> "ScriptFile | None":
        if self.config is None or not self._opened().kind(self.config).is_script:
            return None
        from ..scripts.reading import ScriptFile

        return ScriptFile(self._opened(), self.config)

    def _runs(self, layers: Sequence[Layer]) -> "list[ScriptedRun]":
        """A script works out some of its values from the size of the run."""
        if self.script is None:
            return []
        from ..frameworks.script import Asked

        given = merge(layers, self.naming)
        values = {name: getattr(given, name) for name in Asked._fields[1:]}
        return self.script.runs(Asked(self.naming, **values))

    @cached_property
    def _layers_of_config(self) -> list[Layer]:
        if self.config is None:
            return []
        from ..frameworks.reading import read_recipe

        return [read_recipe(self._opened().open(self.config), self.naming)]
