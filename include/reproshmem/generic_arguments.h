/* How the C11 generics find the argument whose type selects the routine. */
#ifndef REPROSHMEM_GENERIC_ARGUMENTS_H
#define REPROSHMEM_GENERIC_ARGUMENTS_H

/* The preprocessor also cuts at the commas in (long[]){1, 2}, so it sees pieces, not arguments.
 * SHMEMI_AFTER_N gives the piece after the first N. Callers append spare pieces, since ISO C does
 * not let the ... be empty. */
#define SHMEMI_FIRST(first, ...) (first)
#define SHMEMI_AFTER_1(skipped, piece, ...) piece
#define SHMEMI_AFTER_2(skipped, ...) SHMEMI_AFTER_1(__VA_ARGS__)
#define SHMEMI_AFTER_3(skipped, ...) SHMEMI_AFTER_2(__VA_ARGS__)
#define SHMEMI_AFTER_4(skipped, ...) SHMEMI_AFTER_3(__VA_ARGS__)
#define SHMEMI_AFTER_5(skipped, ...) SHMEMI_AFTER_4(__VA_ARGS__)
#define SHMEMI_AFTER_6(skipped, ...) SHMEMI_AFTER_5(__VA_ARGS__)
#define SHMEMI_AFTER_7(skipped, ...) SHMEMI_AFTER_6(__VA_ARGS__)

/* Unwrapped, a spare is six pieces, which shifts no into place. */
#define SHMEMI_SPARE (0, 0, 0, 0, 0, 0)
#define SHMEMI_UNWRAP(...) __VA_ARGS__
#define SHMEMI_IF_GIVEN(piece, yes, no) \
    SHMEMI_CALL(SHMEMI_AFTER_6, SHMEMI_UNWRAP piece, no, yes, yes, yes, yes, yes, 0)
#define SHMEMI_CALL(macro, ...) macro(__VA_ARGS__)
#define SHMEMI_IF_MORE_THAN(count, yes, no, ...)                                                 \
    SHMEMI_IF_GIVEN(SHMEMI_AFTER_##count(__VA_ARGS__, SHMEMI_SPARE, SHMEMI_SPARE, SHMEMI_SPARE,  \
                                         SHMEMI_SPARE, SHMEMI_SPARE, SHMEMI_SPARE, SHMEMI_SPARE, \
                                         0),                                                     \
                    yes, no)

#define SHMEMI_COMMA(...) ,
#define SHMEMI_IF_PARENTHESIS_STARTS(piece, yes, no) \
    SHMEMI_CALL(SHMEMI_AFTER_2, SHMEMI_COMMA piece, yes, no, 0)

/* An expression with the type of the second argument, for a routine of count parameters. A
 * literal that was cut starts with a parenthesis, and makes more pieces than that. */
#define SHMEMI_SECOND(count, ...) \
    SHMEMI_IF_MORE_THAN(count, SHMEMI_SECOND_OF_MANY, SHMEMI_WHOLE, __VA_ARGS__)(__VA_ARGS__, 0, 0)
#define SHMEMI_SECOND_OF_MANY(first, second, ...) \
    SHMEMI_IF_PARENTHESIS_STARTS(second, SHMEMI_PERHAPS_CUT, SHMEMI_WHOLE)(0, second, __VA_ARGS__)
#define SHMEMI_WHOLE(first, second, ...) (second)

/* If the piece is whole, this adds 0 to it. If it is the start of a literal, this adds 0 to the
 * first element: the literal's brace then closes our inner list, and our last closes the literal.
 * Any argument converts to _Bool, but GCC would warn of some. */
// clang-format off
#define SHMEMI_PERHAPS_CUT(first, second, ...) \
    __extension__({ \
        _Pragma("GCC diagnostic push") \
        _Pragma("GCC diagnostic ignored \"-Waddress\"") \
        _Pragma("GCC diagnostic ignored \"-Wconversion\"") \
        _Pragma("GCC diagnostic ignored \"-Wint-in-bool-context\"") \
        _Pragma("GCC diagnostic ignored \"-Wparentheses\"") \
        SHMEMI_IGNORE_THE_REST \
        __typeof__((void)0, second + !sizeof(_Bool[]){!sizeof(_Bool[]){0, __VA_ARGS__}}) \
            shmemi_of_its_type = 0; \
        _Pragma("GCC diagnostic pop") \
        shmemi_of_its_type; \
    })
// clang-format on
#ifdef __clang__
#define SHMEMI_IGNORE_THE_REST _Pragma("clang diagnostic ignored \"-Weverything\"")
#else
#define SHMEMI_IGNORE_THE_REST _Pragma("GCC diagnostic ignored \"-Woverride-init\"")
#endif

#endif
