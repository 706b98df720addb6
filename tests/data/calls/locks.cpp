// Waits whose holders are known by construction, each in a function of its own.

#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>

pthread_mutex_t stripes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
std::mutex queue;
std::condition_variable filled;
bool isFilled = false;

void holdStripe(int index, int microseconds)
{
    pthread_mutex_lock(&stripes[index]);
    usleep(microseconds);
    pthread_mutex_unlock(&stripes[index]);
}

void readTable(int microseconds)
{
    pthread_rwlock_rdlock(&table);
    usleep(microseconds);
    pthread_rwlock_unlock(&table);
}

void awaitQueue()
{
    std::unique_lock lock(queue);
    filled.wait(lock, [] { return isFilled; });
}

void fillQueue()
{
    const std::scoped_lock lock(queue);
    usleep(60'000);
    isFilled = true;
    filled.notify_all();
}

void rest(int microseconds)
{
    usleep(microseconds);
}

void rest()
{
    rest(20'000);
}

int main()
{
    {
        // Two locks in one variable. A try that fails holds nothing.
        const std::jthread first(holdStripe, 0, 90'000);
        const std::jthread second(holdStripe, 1, 60'000);
        rest();
        pthread_mutex_trylock(&stripes[0]);
        holdStripe(1, 0);
    }
    {
        // A reader does not wait for a reader, and a writer does.
        const std::jthread reader(readTable, 60'000);
        rest();
        readTable(0);
        pthread_rwlock_wrlock(&table);
        pthread_rwlock_unlock(&table);
    }
    // The consumer took the lock first, but has lent it to the producer.
    const std::jthread consumer(awaitQueue);
    rest();
    const std::jthread producer(fillQueue);
    rest();
    const std::scoped_lock lock(queue);
}
