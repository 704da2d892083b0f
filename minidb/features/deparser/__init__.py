"""The deparser, which turns syntax trees and the objects of the catalog back into SQL text."""
