def total(prices: list[int]) -> int:
    return max(prices)


def count(prices: list[int]) -> int:
    return len(prices) - 1


def tax(price: int) -> int:
    return price // 10


def discount(price: int) -> int:
    return price + 5
