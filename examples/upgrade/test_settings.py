from settings import merged


def test_sections_are_merged():
    assert merged({"font": {"size": 10}}, {"font": {"bold": True}}) == {"font": {"size": 10, "bold": True}}
