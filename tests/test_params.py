import pytest

from stickgen.errors import StickgenError
from stickgen.profiles import load_params
from stickgen.project import Project
from tests.scratch import CHECKOUT, set_params

SHIPPED = (CHECKOUT / "params.yaml").read_text()


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        ("profiles.full.pretrain.small.epoch", 3, r"profiles.full.pretrain.small.epoch .*`epochs`"),
        ("profiles.quick.lora.large.rank", 0, r"profiles.quick.lora.large.rank is 0"),
        ("profiles.quick.sft.small.lr", "fast", r"profiles.quick.sft.small.lr has a wrong value"),
        ("profiles.quick.sft.small.lr", float("nan"), r"profiles.quick.sft.small.lr is nan"),
        ("profiles.quick.sft.small.lr", "${base_lr}", r"profiles.quick.sft.small.lr .*anchor"),
        ("profiles.quick.model.small.heads", 5, r"profiles.quick.model.small.width .*multiple"),
        ("profiles.quick.embed.encoder", "bert", r"embed.encoder is 'bert'.*minilm, clip"),
        ("profiles.quick.evaluate", {"seeds": 2, "samples": 1}, r"evaluate.max_clips is missing"),
        ("profiles.quick.lora.small.sources", "mine", r"lora.small.sources"),
        ("profiles.quick.lora.small.sources", {"a": 1}, r"params.yaml"),
        ("profile", "fast", r"profile is 'fast'.*quick, laptop, full"),
        ("version", 2, r"version is 2"),
    ],
)
def test_a_bad_setting_is_refused_with_its_path(tmp_path, key, value, complaint):
    (tmp_path / "params.yaml").write_text(SHIPPED)
    set_params(tmp_path, {key: value})
    with pytest.raises(StickgenError, match=complaint):
        load_params(Project(tmp_path))


def test_a_bom_crlf_and_a_bare_exponent_change_nothing(tmp_path):
    assert "2.0e-4" in SHIPPED
    (tmp_path / "params.yaml").write_bytes(SHIPPED.replace("2.0e-4", "2e-4").replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_params(Project(tmp_path)) == load_params(Project(CHECKOUT))
