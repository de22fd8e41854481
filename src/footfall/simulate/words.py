"""What people search for."""


def _listed(text: str) -> list[str]:
    return text.split(", ")


PRODUCTS = {
    category: _listed(text)
    for category, text in {
        "Bakery": "sourdough loaf, croissants, birthday cake, pretzels, cinnamon buns, baguette",
        "Beauty": "lipstick, perfume, face cream, mascara, nail polish, shampoo, aftershave",
        "Books": "crime novels, cookbook, travel guide, comics, picture books, dictionary",
        "Café": "cappuccino, iced latte, espresso, hot chocolate, green tea, cheesecake",
        "Cinema": "film tickets, 3d movie, family film, late screening, popcorn, new thriller",
        "Clothing": "jeans, summer dress, winter coat, wool jumper, linen shirt, hoodie, "
        "rain jacket, skirt, suit, pyjamas",
        "Department store": "suitcase, handbag, bath towels, leather gloves, umbrella, wallet",
        "Electronics": "laptop, headphones, television, games console, tablet, camera, printer",
        "Food court": "burger, kebab, pizza slice, falafel wrap, fried chicken, salad bowl",
        "Gifts": "greeting cards, scented candle, wrapping paper, photo frame, gift box, balloons",
        "Hairdresser": "haircut, beard trim, hair colouring, blow dry, highlights",
        "Homeware": "frying pan, bed linen, cushions, table lamp, wine glasses, rug, curtains",
        "Jewellery": "earrings, silver necklace, engagement ring, wristwatch, bracelet",
        "Optician": "reading glasses, contact lenses, eye test, sunglasses, varifocals",
        "Pharmacy": "painkillers, cough syrup, vitamins, plasters, hay fever tablets, sunscreen",
        "Phones": "phone case, sim card, screen repair, phone charger, smartphone",
        "Restaurant": "ramen, steak dinner, curry, fresh pasta, tapas, table for two",
        "Shoes": "trainers, ankle boots, sandals, high heels, slippers, school shoes",
        "Sports": "yoga mat, football, tennis racket, dumbbells, swimming goggles, tent",
        "Supermarket": "milk, fresh vegetables, olive oil, washing powder, cheese, red wine, eggs",
        "Toys": "building blocks, board games, jigsaw puzzle, teddy bear, doll house, toy train",
    }.items()
}
NOT_SOLD = _listed(
    "car tyres, dog food, lawn mower, aquarium, electric guitar, wall paint, power drill, "
    "motorbike helmet, garden shed, cat litter, roof tiles, piano, firewood, engine oil"
)
NOT_SHOPPING = _listed(
    "weather tomorrow, bus timetable, football scores, news headlines, train delays, "
    "translate thank you, email login, tax return deadline, horoscope, traffic on the ring road, "
    "how tall is a giraffe, school holidays, lottery numbers, time in tokyo, crossword clue, "
    "election results, song lyrics, exchange rate, how to sleep better, funny cat videos"
)
PHRASINGS = {"{}": 10, "cheap {}": 2, "best {}": 2, "{} near me": 2, "{} offers": 1, "{} price": 1}
