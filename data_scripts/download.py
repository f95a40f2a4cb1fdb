"""Download BioID, MUCT or CUHK from its makers, or install archives fetched by hand."""

import argparse
import sys

from fetching import PUBLIC_SETS, download


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=str.lower, choices=PUBLIC_SETS)
    parser.add_argument("--to", metavar="FOLDER", help="default: EYELAB_DATA, or your cache folder")
    parser.add_argument(
        "--archive",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="archives of one set that you fetched by hand, or their folder",
    )
    parser.add_argument("--mirror", metavar="URL", help="a web folder with the same archives")
    options = parser.parse_args()
    if options.archive and len(options.sets) > 1:
        parser.error("--archive takes one set at a time")
    for name in options.sets:
        try:
            folder = download(name, options.to, archives=options.archive, mirror=options.mirror)
        except OSError as error:
            sys.exit(f"error: {error}")
        except KeyboardInterrupt:
            print(f"\nStopped, and {name} is not installed. Run again to go on.", file=sys.stderr)
            sys.exit(130)
        print(f"{name} is in {folder}")
    if options.to:
        print(f"Set EYELAB_DATA to {options.to}, so that eyelab looks there.")


if __name__ == "__main__":
    main()
