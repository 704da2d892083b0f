"""A type, in which 1.10 comes after 1.9: SELECT '1.10'::semver > '1.9', major('2.1')"""

from dataclasses import dataclass

from minidb.extend import data_type, scalar_function


@data_type
@dataclass(frozen=True)
class SemVer:
    numbers: tuple[int, ...]

    @staticmethod
    def parse(text: str) -> "SemVer":
        parts = text.removeprefix("v").split(".")
        if len(parts) > 3 or not all(part.isdecimal() for part in parts):
            raise ValueError("a version is up to three numbers, with points between them")
        return SemVer(tuple(map(int, [*parts, "0", "0"][:3])))

    def __str__(self) -> str:
        return ".".join(map(str, self.numbers))

    def sort_key(self) -> tuple[int, ...]:
        return self.numbers


@scalar_function
def major(version: SemVer) -> int:
    return version.numbers[0]


@scalar_function
def next_major(version: SemVer) -> SemVer:
    return SemVer((version.numbers[0] + 1, 0, 0))
