"""Handles a shop's orders from NATS JetStream, in one of many right and wrong ways."""

import argparse
import logging

from shop import catalogue
from shop.worker import Worker


def main() -> None:
    """Consumes until it is terminated."""
    parser = argparse.ArgumentParser(prog="consumer-shop", description=__doc__)
    names = sorted(catalogue.MODULES)
    parser.add_argument("behaviour", choices=names, metavar="BEHAVIOUR", help=", ".join(names))
    name = parser.parse_args().behaviour
    logging.basicConfig(level=logging.INFO)
    Worker(catalogue.load(name)).run()


if __name__ == "__main__":
    main()
