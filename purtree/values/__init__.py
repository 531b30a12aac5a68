"""Values: datasets, trees and forests, and how a row finds its leaf. Not how trees are made."""
