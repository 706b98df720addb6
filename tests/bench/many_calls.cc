// many-calls CALLS: four threads make that many calls to 200 functions, in a tree that is the same in every run.
// The benchmark builds it with -pg, and records it with uftrace.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define TRACED __attribute__((noipa))
#define INLINE __attribute__((always_inline, no_instrument_function)) static inline

struct State { uint64_t random; long left; };
using Function = void (*)(State &, int);
constexpr int functions = 200, threads = 4;
extern const Function table[functions];

INLINE unsigned next(State &s) { return (s.random = s.random * 6364136223846793005u + 1442695040888963407u) >> 33; }

// Ten layers of twenty functions. Each has three callees further down; a few call themselves.
INLINE void body(State &s, int id, int depth)
{
	s.left--;
	for (volatile unsigned spin = next(s) % 4096 ? id % 16 : 20000; spin; spin = spin - 1);
	if (id % 37 == 5)
		if (depth < 40 && s.left > 0 && next(s) % 4)
			return table[id](s, depth + 1);
	for (unsigned n = next(s) % (3 + id % 4); n && s.left > 0; n--) {
		int k = next(s) % 3, layer = id / 20 + 1 + (k == 2);
		if (layer < 10)
			table[layer * 20 + (id * 7 + k * 3) % 20](s, depth + 1);
	}
}

#define TEN(F, ns, l, t) F(ns, l, t, 0) F(ns, l, t, 1) F(ns, l, t, 2) F(ns, l, t, 3) F(ns, l, t, 4) \
	F(ns, l, t, 5) F(ns, l, t, 6) F(ns, l, t, 7) F(ns, l, t, 8) F(ns, l, t, 9)
#define LAYER(F, ns, l) TEN(F, ns, l, 0) TEN(F, ns, l, 1)
#define ALL(F) LAYER(F, app, 0) LAYER(F, ui, 1) LAYER(F, model, 2) LAYER(F, query, 3) LAYER(F, parser, 4) \
	LAYER(F, codec, 5) LAYER(F, cache, 6) LAYER(F, net, 7) LAYER(F, io, 8) LAYER(F, util, 9)
#define DEFINE(ns, l, t, u) namespace ns { TRACED void step##t##u(State &s, int d) { body(s, l * 20 + t * 10 + u, d); } }
#define LIST(ns, l, t, u) ns::step##t##u,
ALL(DEFINE)
const Function table[functions] = {ALL(LIST)};

TRACED void *worker(void *arg)
{
	State &s = *static_cast<State *>(arg);
	while (s.left > 0)
		table[next(s) % 20](s, 0);
	return nullptr;
}

int main(int argc, char **argv)
{
	long calls = argc > 1 ? atol(argv[1]) : 1000000;
	struct alignas(64) { State state; pthread_t id; } t[threads];
	for (int i = 0; i < threads; i++) {
		t[i].state = {uint64_t(i + 1), calls / threads};
		pthread_create(&t[i].id, nullptr, worker, &t[i].state);
	}
	for (auto &thread : t)
		pthread_join(thread.id, nullptr);
}
