from gitmem.model.text import estimate_tokens as estimate_tokens
from gitmem.model.text import how_many_fit as how_many_fit
