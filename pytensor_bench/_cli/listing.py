from pytensor_bench._cli.options import Options


def list_series(revision: str | None, options: Options) -> int:
    for series in options.choose(options.target(revision), "full"):
        print(series.name)
    return 0
