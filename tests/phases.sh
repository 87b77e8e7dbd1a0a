# shellcheck shell=sh
# A random trace for the allocators that treat common sizes apart.

# phases SEED OPS: each phase has favourite sizes and its own number of live blocks.
phases() {
    awk -v seed="$1" -v ops="$2" 'function size(r) {
            r = rand()
            return r < 0.7 ? favourite[int(rand() * 3)] : r < 0.997 ? 1 + int(exp(rand() * rand() * 9)) \
                : 131000 * (1 + int(rand() * 2)) + int(rand() * 200)
        }
        BEGIN {
            srand(seed)
            for (op = 0; op < ops; op++) {
                if (op % int(ops / 6) == 0) {
                    wanted = op % 4 == 0 && live < 50 ? ops / 6 : 40 * rand()
                    for (i = 0; i < 3; i++) favourite[i] = 8 * (1 + int(rand() * rand() * 63))
                }
                k = int(rand() * live)
                if (live && rand() < 0.08) print "r", ids[k], size()
                else if (!live || rand() < (live < wanted ? 0.97 : 0.03)) print "a", ids[live++] = op, size()
                else { print "f", ids[k]; ids[k] = ids[--live] }
            }
        }' >"$1.rep"
}
