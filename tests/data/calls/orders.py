"""What python.data and python-libcall.data in uftrace.tar.gz are recordings of."""

import json
from collections.abc import Iterator


class Order:
    def __init__(self, count: int) -> None:
        self.count = count

    def price(self) -> int:
        if self.count == 2:
            raise ValueError("out of stock")
        return factorial(self.count)


def factorial(number: int) -> int:
    return 1 if number < 2 else number * factorial(number - 1)


def orders() -> Iterator[Order]:
    for count in range(1, 4):
        yield Order(count)


def main() -> None:
    prices: list[int] = []
    for order in orders():
        try:
            prices.append(order.price())
        except ValueError as error:
            print(error)
    prices = sorted(prices, key=lambda price: -price)
    print(json.dumps(prices))


main()
