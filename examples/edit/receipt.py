def cents(price):
    price = price.removeprefix("$")
    return round(float(price) * 100)


def total(prices):
    return sum(cents(price) for price in prices)
