"""Settings, from AUTOCODABENCH_* variables or a .env file in the working folder."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import AliasChoices, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from autocodabench.core.errors import InputError
from autocodabench.core.memo import remembered
from autocodabench.core.working_folder import env_file

_AMOUNT = r"\s*\d*\.?\d+\s*"


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float


class Settings(BaseSettings):
    """Each field is read from the variable AUTOCODABENCH_<ITS NAME>."""

    model_config = SettingsConfigDict(
        env_prefix="AUTOCODABENCH_",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    home: Path = Path.home() / ".autocodabench"
    pull: Literal["missing", "never"] = "missing"
    memory: str = "4g"
    processes: int = 2048
    notebook_seconds: int = 1800
    images: str = ""
    gpus: str = ""
    model: str = ""
    quick: bool = False
    max_requests: int = 500
    max_tokens: int = 20_000_000
    max_cost: float = 0
    price: str = ""
    output_tokens: int = 16_000
    context_tokens: int = 100_000
    grader_seconds: float = Field(
        default=1200,
        gt=0,
        validation_alias=AliasChoices("AUTOCODABENCH_GRADER_SECONDS", "EUREKA_GRADER_TIMEOUT_SECONDS"),
    )
    downloads: str = ""
    files_url: str = ""
    files_port: int = Field(default=4210, gt=0, lt=65536)
    idle_minutes: float = 15
    outage_seconds: float = Field(default=40, gt=0)
    site_seconds: float = Field(default=60, gt=0)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("price")
    @classmethod
    def _is_a_price(cls, price: str) -> str:
        if price and not re.fullmatch(rf"{_AMOUNT}(,{_AMOUNT}){{1,2}}", price):
            raise ValueError("write the dollars for a million tokens of input and of output, such as 3,15")
        return price

    @property
    def price_per_million(self) -> Price | None:
        if not self.price:
            return None
        amounts = list(map(float, self.price.split(",")))
        return Price(amounts[0], amounts[1], amounts[2] if len(amounts) > 2 else amounts[0])


def settings() -> Settings:
    try:
        return remembered("settings", lambda: Settings(_env_file=env_file()))  # type: ignore[call-arg]
    except ValidationError as error:
        problems = [
            f"AUTOCODABENCH_{str(each['loc'][0]).upper().removeprefix('AUTOCODABENCH_')}: {each['msg']}"
            for each in error.errors()
        ]
        raise InputError(f"{'; '.join(problems)}. Correct the variable, or its line in .env.") from None
    except UnicodeError:
        raise InputError(".env is not UTF-8 text. Save it as UTF-8.") from None


def size_in_bytes(text: str) -> int:
    """Read a memory size such as 512m, 8g or 1.5GB."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([mgt])i?b?", text.strip().lower())
    size = int(float(found[1]) * 1024 ** (2 + "mgt".index(found[2]))) if found else 0
    if size < 16 * 1024**2:
        raise InputError(f"{text!r} is not a usable memory size. Write at least 16m, such as 512m or 8g.")
    return size
