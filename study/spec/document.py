"""A study file's YAML, with every value as the text that was typed.

YAML's own typing would turn the speaker 010 into 8 and the label `no` into False. The sections convert numbers.
"""

from typing import Any

import yaml

from study import limits
from study.errors import InputError


def parse_document(source: bytes) -> Any:
    if len(source) > limits.STUDY_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.STUDY_BYTES:,} bytes for a study file")
    try:
        root = yaml.compose(source, yaml.SafeLoader)
    except yaml.reader.ReaderError as error:
        raise InputError(f"not UTF-8 text ({error.reason} at byte {error.position}); save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        tabs = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        raise InputError(f"{line}not valid YAML: {error.context or 'the parser'}: {error.problem}.{tabs}") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    return None if root is None else _Builder().value(root, 0)


_TOO_DEEP = f"values are nested deeper than the limit of {limits.STUDY_DEPTH} levels"


class _Builder:
    def __init__(self) -> None:
        self._values = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if depth > limits.STUDY_DEPTH:
            raise InputError(_TOO_DEEP)
        if self._values > limits.STUDY_VALUES:
            raise InputError(f"the file holds more than the limit of {limits.STUDY_VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            line, value = key.start_mark.line + 1, self.value(item, depth + 1)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"line {line}: a key must be plain text")
            if key.tag.endswith(":merge") and isinstance(value, dict):
                merged |= value
            elif key.value in own:
                raise InputError(f"line {line}: the key {key.value!r} is given twice")
            else:
                own[key.value] = value
        return merged | own
