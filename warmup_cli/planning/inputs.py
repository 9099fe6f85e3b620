"""A question's options and file, and the settings that they merge into."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ..frameworks.run import trainer_of
from ..settings.layers import Layer, layer_of_options
from ..settings.merge import Settings, merge
from ..settings.naming import Naming


class Inputs:
    def __init__(
        self, options: Mapping[str, object], naming: Naming, config: Path | None = None
    ) -> None:
        """`options` are as typed, by their long names."""
        self.options = options
        self.naming = naming
        self.config = config

    def settings(self, **other_options: object) -> Settings:
        options = layer_of_options({**self.options, **other_options}, self.naming)
        settings = merge([options, *self._files], self.naming)
        trainer_of(settings)  # a misspelt name is reported before anything that depends on it
        return settings

    @cached_property
    def _files(self) -> list[Layer]:
        if self.config is None:
            return []
        from ..frameworks.reading import read_recipe
        from ..sources.files import open_source

        return [read_recipe(open_source(self.config), log_option=self.naming("log"))]
