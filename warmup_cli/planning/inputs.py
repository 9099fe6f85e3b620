"""A question's options and file, and the settings that they merge into."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..frameworks.run import trainer_of
from ..settings.layers import Layer, Options
from ..settings.merge import Settings, merge
from ..settings.naming import Naming

if TYPE_CHECKING:
    from ..sources.files import Files


class Inputs:
    def __init__(
        self,
        options: Mapping[str, object],
        naming: Naming,
        config: Path | None = None,
        files: "Files | None" = None,
    ) -> None:
        """`options` are as typed, by their long names."""
        self.options = options
        self.naming = naming
        self.config = config
        self.files = files

    def for_config(self, config: Path | None) -> "Inputs":
        return Inputs(self.options, self.naming, config)

    def settings(self, **other_options: object) -> Settings:
        options = Options({**self.options, **other_options}, self.naming)
        settings = merge([options, *self._layers_of_files], self.naming)
        trainer_of(settings)  # a misspelt name is reported before anything that depends on it
        return settings

    @cached_property
    def _layers_of_files(self) -> list[Layer]:
        if self.config is None:
            return []
        from ..frameworks.reading import read_recipe
        from ..sources.files import Files

        self.files = self.files or Files()
        return [read_recipe(self.files.open(self.config), self.naming)]
