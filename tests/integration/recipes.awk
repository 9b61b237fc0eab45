# Makes a header of docs/recipes.md. It holds each formula, and the other statements under each heading as a macro, such
# as CALLS_OF_GROUPNORM.
/^## / { name = toupper($0); gsub(/^## |[^A-Z0-9]/, "", name) }
/^```cpp/ { in_block = 1; calls = ""; next }
/^```/ { in_block = 0; print "#define CALLS_OF_" name calls }
!in_block { next }
/^const auto .* = actmath::formula/ { in_formula = 1 }
!in_formula { calls = calls " " $0; next }
{ print }
/^[^ ].*\);$/ { in_formula = 0 }
