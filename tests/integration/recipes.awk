# Prints the statements of docs/formulas.md that define the recipes.
/^## / { in_recipes = /Recipes/ }
in_recipes && /^const auto .* = actmath::formula/ { inside = 1 }
inside { print }
/^[^ ].*\);$/ { inside = 0 }
