import collections


def merged(defaults, given):
    result = dict(defaults)
    for name, value in given.items():
        is_section = isinstance(value, collections.Mapping)
        result[name] = merged(result.get(name, {}), value) if is_section else value
    return result
