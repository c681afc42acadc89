"""The start of `veribayes` and `python -m veribayes`."""

import sys

from veribayes.pipeline import interrupts


def main() -> int:
    interrupts.handle()  # before the imports, which take long enough to be interrupted
    from veribayes import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
