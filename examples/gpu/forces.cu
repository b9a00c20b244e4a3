/* Gravity between all pairs of some bodies: the force on each is a sum by key, and the energy a
 * global sum. Each mode is then checked against the CPU, in the way that suits it.
 *
 *   oshrun -n 3 ./forces
 *
 * Fast mode needs a tolerance, with an absolute part because forces nearly cancel. Ordered and
 * exact mode need none. */
#include <cmath>

#include "common.h"

constexpr size_t BODIES = 96, AXES = 3;
constexpr double ABSOLUTE_TOLERANCE = 1e-11, RELATIVE_TOLERANCE = 1e-12;

struct Body {
    double position[AXES], mass;
};

struct Pair {
    double force[AXES], energy;
};

/* Equal sums need equal terms. Each multiply-add is written as fma, which leaves the compilers none
 * to fuse in different ways. */
__host__ __device__ Pair interact(const Body *bodies, size_t i, size_t j)
{
    double apart[AXES], squared = 1e-4; /* softened */
    for (size_t axis = 0; axis < AXES; axis++) {
        apart[axis] = bodies[j].position[axis] - bodies[i].position[axis];
        squared = fma(apart[axis], apart[axis], squared);
    }
    double potential = i == j ? 0 : bodies[i].mass * bodies[j].mass / sqrt(squared);
    Pair pair = {{}, -potential / 2};
    for (size_t axis = 0; axis < AXES; axis++)
        pair.force[axis] = potential / squared * apart[axis];
    return pair;
}

__global__ void interact_all(const Body *bodies, size_t first_body, size_t pairs, int32_t *keys,
                             double *forces, double *energies)
{
    if (size_t p = item(); p < pairs) {
        size_t i = first_body + p / BODIES;
        Pair pair = interact(bodies, i, p % BODIES);
        for (size_t axis = 0; axis < AXES; axis++) {
            keys[p * AXES + axis] = static_cast<int32_t>(i * AXES + axis);
            forces[p * AXES + axis] = pair.force[axis];
        }
        energies[p] = pair.energy;
    }
}

static double tree_sum(const double *terms, size_t count)
{
    size_t half = 1;
    while (2 * half < count)
        half *= 2;
    return count == 1 ? terms[0] : tree_sum(terms, half) + tree_sum(terms + half, count - half);
}

static bool agrees(shmemx_reduce_mode_t mode, double found, const std::vector<double> &terms)
{
    if (mode == SHMEMX_REDUCE_ORDERED)
        return found == tree_sum(terms.data(), terms.size());
    shmemx_accum_t sum;
    shmemx_accum_init(&sum);
    shmemx_double_accum_add_array(&sum, terms.data(), terms.size(), 1);
    double exact = shmemx_double_accum_value(&sum);
    if (mode == SHMEMX_REDUCE_EXACT)
        return found == exact;
    return fabs(found - exact) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * fabs(exact);
}

/* The number of results that the CPU disagrees with. */
static int compare(shmemx_reduce_mode_t mode, const std::vector<Body> &bodies,
                   const std::vector<double> &forces, double energy)
{
    int wrong = 0;
    std::vector<double> energies;
    for (size_t i = 0; i < BODIES; i++) {
        std::vector<double> pulls[AXES];
        for (size_t j = 0; j < BODIES; j++) {
            Pair pair = interact(bodies.data(), i, j);
            energies.push_back(pair.energy);
            for (size_t axis = 0; axis < AXES; axis++)
                pulls[axis].push_back(pair.force[axis]);
        }
        for (size_t axis = 0; axis < AXES; axis++)
            wrong += !agrees(mode, forces[i * AXES + axis], pulls[axis]);
    }
    return wrong + !agrees(mode, energy, energies);
}

static int try_each_mode()
{
    std::vector<Body> bodies;
    for (size_t i = 0; i < BODIES; i++)
        bodies.push_back({{uniform(i, 0), uniform(i, 1), uniform(i, 2)}, uniform(i, 3)});
    size_t first = share_start(BODIES, shmem_my_pe());
    size_t pairs = (share_start(BODIES, shmem_my_pe() + 1) - first) * BODIES;

    DeviceArray<Body> on_device(bodies);
    DeviceArray<int32_t> keys(pairs * AXES);
    DeviceArray<double> pulls(pairs * AXES), energies(pairs), forces(BODIES * AXES);
    launch(interact_all, pairs, nullptr, on_device.data, first, pairs, keys.data, pulls.data,
           energies.data);

    const char *names[] = {"fast", "ordered", "exact"};
    int all_wrong = 0;
    for (auto mode : {SHMEMX_REDUCE_FAST, SHMEMX_REDUCE_ORDERED, SHMEMX_REDUCE_EXACT}) {
        double energy = 0;
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode);
        shmemx_double_sum_by_key(SHMEM_TEAM_WORLD, forces.data, forces.size, keys.data, pulls.data,
                                 pulls.size);
        shmemx_double_global_sum(SHMEM_TEAM_WORLD, &energy, energies.data, energies.size);

        int wrong = compare(mode, bodies, forces.on_host(), energy);
        const char *verdict = mode == SHMEMX_REDUCE_FAST ? "within tolerance of" : "equal to";
        if (shmem_my_pe() == 0)
            printf("%-8s energy %a, %s%s the CPU\n", names[mode], energy, wrong ? "NOT " : "",
                   verdict);
        all_wrong += wrong;
    }
    return all_wrong;
}

int main()
{
    shmem_init();
    choose_device();
    int wrong = try_each_mode();
    shmem_finalize();
    return wrong != 0;
}
