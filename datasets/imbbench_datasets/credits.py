"""The parent tables of the bundled sets, and whom to credit for each."""

from functools import cache

_KEEL = "Prepared by KEEL (Alcalá-Fdez et al. 2011)."
_NO_LICENCE = "Licence: not stated."

# Family: (subject, authors or donors).
FAMILIES = {
    "abalone": ("Age of abalone", "Nash et al. 1994"),
    "balance": ("Balance scale", "Siegler 1976"),
    "car": ("Car evaluation", "Bohanec and Rajkovič 1988"),
    "cleveland": ("Heart disease", "Janosi, Steinbrunn, Pfisterer and Detrano 1989"),
    "contraceptive": ("Choice of contraceptive", "Lim 1997"),
    "dermatology": ("Skin diseases", "Ilter and Güvenir 1998"),
    "ecoli": ("Protein sites in E. coli", "Nakai and Horton 1996"),
    "flare": ("Solar flares", "Bradshaw 1989"),
    "glass": ("Glass identification", "German 1987"),
    "haberman": ("Survival after breast surgery", "Haberman 1976"),
    "hepatitis": ("Survival of hepatitis", "Gong and Cestnik 1988"),
    "iris": ("Iris species", "Fisher 1936"),
    "kddcup": ("Network intrusions", "Stolfo et al. 1999"),
    "kr-vs-k": ("Chess endgames", "Bain and van Hoff 1994"),
    "led7digit": ("Noisy LED digits", "Breiman et al. 1984"),
    "lymphography": ("Lymphography", "Zwitter and Soklič 1988"),
    "new-thyroid": ("Thyroid function", "Coomans et al. 1983"),
    "page-blocks": ("Blocks of scanned pages", "Malerba 1995"),
    "pima": ("Diabetes", "Smith et al. 1988"),
    "poker": ("Poker hands", "Cattral and Oppacher 2007"),
    "segment": ("Image segments", "Vision Group, University of Massachusetts 1990"),
    "shuttle": ("Space shuttle radiators", "Catlett, for the Statlog project"),
    "srbct": ("Gene expression in childhood tumours", "Khan et al. 2001"),
    "vehicle": ("Vehicle silhouettes", "Siebert 1987, Turing Institute, Glasgow"),
    "vowel": ("Spoken vowels", "Deterding, Niranjan and Robinson 1989"),
    "winequality-red": ("Quality of red wine", "Cortez et al. 2009"),
    "winequality-white": ("Quality of white wine", "Cortez et al. 2009"),
    "wisconsin": ("Breast cancer cytology", "Wolberg and Mangasarian 1990"),
    "yeast": ("Protein sites in yeast", "Nakai and Horton 1996"),
    "zoo": ("Animal classes", "Forsyth 1990"),
}


@cache
def family_of(name: str) -> str:
    """Return the parent table of a bundled set, whose name begins with the parent's."""
    (family,) = (family for family in FAMILIES if name.startswith(family))
    return family


def citation_of(name: str) -> str:
    """Return the credit and licence of a bundled set."""
    family = family_of(name)
    authors = FAMILIES[family][1]
    if family == "srbct":
        return f"{authors}. From the package ISLP (BSD-3-Clause). Licence of the data: not stated."
    prepared = [] if family == "hepatitis" else [_KEEL]
    return " ".join([f"{authors}; UCI Machine Learning Repository.", *prepared, _NO_LICENCE])
