/* The tables of sums by key, with and without a plan, on one PE. */
#include "inputs.h"
#include "race.h"
#include "tables.h"

namespace
{

struct Keys {
    size_t per_key, nkeys;
    bool are_sorted;

    __host__ __device__ int32_t operator()(size_t index) const
    {
        return static_cast<int32_t>(are_sorted ? index / per_key
                                               : (random_bits(1, index) >> 32) * nkeys >> 32);
    }
};

constexpr Values<double> VALUES{0};

References sums_by_key(Keys keys, size_t count)
{
    if (keys.are_sorted)
        return [=](size_t key) {
            Reference reference;
            for (size_t i = key * keys.per_key; i < std::min((key + 1) * keys.per_key, count); i++)
                reference.add(VALUES(i));
            return reference;
        };
    std::vector<Reference> references(keys.nkeys);
    for (size_t i = 0; i < count; i++)
        references[static_cast<size_t>(keys(i))].add(VALUES(i));
    return [references](size_t key) { return references[key]; };
}

void key_row(size_t count, size_t per_key, bool are_sorted)
{
    const size_t nkeys = (count + per_key - 1) / per_key;
    const Keys key_of{per_key, nkeys, are_sorted};
    const auto keys = on_device(key_of, count);
    const auto values = on_device(VALUES, count), sums = allocate<double>(nkeys);
    const auto make_plan = [&] {
        shmemx_key_plan_t plan;
        if (shmemx_key_plan_create(&plan, nkeys, keys.get(), count))
            give_up("there is no memory for a plan");
        return plan;
    };
    const double planning = median_times({[&] { shmemx_key_plan_destroy(make_plan()); }})[0];

    const shmemx_key_plan_t plan = make_plan();
    Contenders contenders = in_each_mode([&](shmem_team_t team) {
        shmemx_double_sum_by_key(team, sums.get(), nkeys, keys.get(), values.get(), count);
    });
    const Contenders planned_sums = in_each_mode([&](shmem_team_t team) {
        shmemx_double_sum_by_plan(team, sums.get(), plan, values.get());
    });
    contenders.insert(contenders.end(), planned_sums.begin(), planned_sums.end());
    const std::vector<double> t = race(contenders, sums.get(), nkeys, sums_by_key(key_of, count));
    shmemx_key_plan_destroy(plan);

    const double *planned = &t[MODES];
    show("%8zu %9.1f %9.1f %9.1f | %9.1f %9.1f %9.1f %9.1f | %12.3f\n", per_key, t[FAST],
         t[ORDERED], t[EXACT], planning, planned[FAST], planned[ORDERED], planned[EXACT],
         planned[ORDERED] / std::min(t[FAST], planned[FAST]));
}

void key_table(size_t bytes, std::initializer_list<size_t> values_per_key, bool are_sorted)
{
    show("%8s %-29s | %-39s | planned, over the quicker fast\n", "", "sum_by_key", "sum_by_plan");
    show("%8s %9s %9s %9s | %9s %9s %9s %9s | ordered/fast\n", "per key", "fast", "ordered",
         "exact", "planning", "fast", "ordered", "exact");
    for (size_t per_key : values_per_key)
        key_row(bytes / sizeof(double), per_key, are_sorted);
}

} // namespace

void time_sorted_keys(size_t bytes)
{
    show("%zu KiB of doubles with sorted keys\nThe aim on 1 GiB: ordered/fast at most 1.05\n",
         bytes / 1024);
    key_table(bytes, {1000, 40, 8, 1000000}, true);
}

void time_shuffled_keys(size_t bytes)
{
    show("%zu KiB of doubles with shuffled keys\n", bytes / 1024);
    key_table(bytes, {40, 1000, 100000}, false);
}
