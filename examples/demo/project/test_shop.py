import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self) -> None:
        self.assertEqual(shop.total([2, 3]), 5)

    def test_count(self) -> None:
        self.assertEqual(shop.count([2, 3]), 2)

    def test_tax(self) -> None:
        self.assertEqual(shop.tax(100), 20)

    def test_discount(self) -> None:
        self.assertEqual(shop.discount(20), 15)
