// services SCENE   Runs tasks that have no period, stages one spike among them, and prints the truth as JSON.
// Tracing is on only while the scene runs. The victim times each of its requests by its own clock.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <math.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char* scene;
static struct {
    double start, spike, worst, worstAt;
    int victim, culprit, pids[32], count;
    pthread_mutex_t mutex;
}* shared;
static int listener, first[2], second[2];
static char buffer[1 << 16] __attribute__((aligned(4096)));

static int is(const char* name)
{
    return strcmp(scene, name) == 0;
}
static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}
static double cpuTime(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}
// Under icount, "pause" lets the other CPU run.
static void compute(double seconds)
{
    for (double end = cpuTime() + seconds; cpuTime() < end;)
        for (int i = 0; i < 40; i++) {
            for (volatile int j = 0; j < 200; j++)
                ;
            asm volatile("pause");
        }
}
static void think(double mean)
{
    poll(0, 0, 1 - 1000 * mean * log(1 - drand48()));
}
static void pin(int mask)
{
    cpu_set_t set = {{mask}};
    sched_setaffinity(0, sizeof set, &set);
}
static void put(const char* path, const char* text)
{
    int fd = open(path, O_WRONLY);
    write(fd, text, strlen(text));
    close(fd);
}
static void awaitSpike(void)
{
    shared->culprit = getpid();
    while (now() < shared->spike)
        think(0.01);
}
static void done(double began)
{
    if (began > shared->start && now() - began > shared->worst)
        shared->worst = now() - began, shared->worstAt = began;
}
static int spawn(const char* name, void (*run)(void))
{
    int pid = fork();
    if (pid)
        return shared->pids[shared->count++] = pid;
    prctl(PR_SET_NAME, name), srand48(getpid()), run();
    for (;;)
        pause();
}

static void server(void)
{
    int peer = accept(listener, 0, 0), hasSpiked = 0;
    if (is("tcp-preempted"))
        pin(2);
    if (is("tcp-quota"))
        put("/cg/web/cgroup.procs", "0");
    for (char c; poll(&(struct pollfd){peer, POLLIN}, 1, 40) >= 0;) {
        if (recv(peer, &c, 1, MSG_DONTWAIT) != 1)
            continue;
        int isSlow = is("tcp-slow") && now() > shared->spike && !hasSpiked++;
        compute(isSlow ? 0.07 : 0.0002 + 0.0004 * drand48()), write(peer, &c, 1);
    }
}
static void client(void)
{
    struct sockaddr_in address;
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    getsockname(listener, (void*)&address, &(socklen_t){sizeof address}),
        connect(peer, (void*)&address, sizeof address);
    pin(1);
    for (char c = 0;; think(0.006)) {
        double began = now();
        write(peer, &c, 1), read(peer, &c, 1), done(began);
    }
}
static void hog(void)
{
    pin(2), awaitSpike(), sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){70}), compute(0.06);
}
static void spender(void)
{
    put("/cg/web/cgroup.procs", "0"), awaitSpike(), compute(0.035);
}
static void producer(void)
{
    for (;; think(0.005)) {
        double sent = now();
        write(first[1], &sent, 8);
    }
}
static void filter(void)
{
    for (double sent; read(first[0], &sent, 8);)
        compute(0.0003), write(second[1], &sent, 8);
}
static void consumer(void)
{
    for (double sent; read(second[0], &sent, 8);)
        done(sent);
}
static void stopper(void)
{
    awaitSpike(), kill(shared->victim, SIGSTOP), usleep(90000), kill(shared->victim, SIGCONT);
}
static void writer(void)
{
    for (int fd = open("/dev/vdc", O_WRONLY | O_DIRECT);; think(0.012)) {
        double began = now();
        pwrite(fd, buffer, 4096, lrand48() % 4096 * 4096), done(began);
    }
}
static void locker(void)
{
    for (;; think(0.006)) {
        double began = now();
        pthread_mutex_lock(&shared->mutex), compute(0.0002), pthread_mutex_unlock(&shared->mutex),
            done(began);
    }
}
static void holder(void)
{
    awaitSpike(), pthread_mutex_lock(&shared->mutex), compute(0.08), pthread_mutex_unlock(&shared->mutex);
}
static void chatter(void)
{
    for (;; think(0.02))
        compute(0.001 * drand48());
}

int main(int argc, char** argv)
{
    scene = argv[argc - 1];
    shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes), pthread_mutexattr_setpshared(&attributes, 1),
        pthread_mutex_init(&shared->mutex, &attributes);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    bind(listener, (void*)&(struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}},
         sizeof(struct sockaddr_in)),
        listen(listener, 1);
    pipe(first), pipe(second);
    shared->start = now() + 0.2, shared->spike = shared->start + 0.55;
    spawn("syslog", chatter), spawn("cron", chatter);
    const int all = is("healthy");
    if (all || !strncmp(scene, "tcp", 3))
        spawn("httpd", server), shared->victim = spawn("curl", client);
    if (all || is("pipe-stopped"))
        spawn("tail", producer), spawn("sort", consumer), shared->victim = spawn("grep", filter);
    if (all)
        shared->victim = spawn("db", writer);
    if (all || is("lock-busy"))
        shared->victim = spawn("ui", locker);
    if (!all && !is("tcp-slow"))
        spawn("batch", is("tcp-preempted")  ? hog
                       : is("tcp-quota")    ? spender
                       : is("pipe-stopped") ? stopper
                                            : holder);
    usleep(200000), put("/sys/kernel/tracing/tracing_on", "1"), usleep(1000000),
        put("/sys/kernel/tracing/tracing_on", "0");
    printf("{\"victim\": %d, \"culprit\": %d, \"start\": %.9f, \"length\": %.9f}\n", shared->victim,
           shared->culprit, shared->worstAt, shared->worst);
    for (int i = 0; i < shared->count; i++)
        kill(shared->pids[i], SIGKILL);
    while (wait(0) > 0)
        ;
}
