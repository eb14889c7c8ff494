"""Questions about radiomic features: are they repeatable, and do they tell groups apart?"""
