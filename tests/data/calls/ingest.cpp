// Four threads parse orders and add them to one book. It has two faults, for the walk-through in
// docs/profiling.md: the book is saved while its lock is held, and a long order takes quadratic time.
// -DFIXED mends both.
//
//     g++ -std=c++20 -pg -g -pthread ingest.cpp -o ingest && uftrace record -a --srcline ./ingest

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

std::mutex bookLock;
std::vector<int> book;

int countRepeats(const int* items, int count)
{
    int repeats = 0;
#ifdef FIXED
    static thread_local int seen[8192];
    std::fill_n(seen, count, 0);
    for (int index = 0; index < count; ++index)
        repeats += seen[items[index]]++;
#else
    for (int first = 0; first < count; ++first) {
        for (int second = 0; second < first; ++second)
            repeats += items[first] == items[second];
    }
#endif
    return repeats;
}

int parseOrder(int id, int count)
{
    static thread_local int items[8192];
    for (int index = 0; index < count; ++index)
        items[index] = (id + index * 7) % count;
    return countRepeats(items, count);
}

void saveBook(const std::vector<int>& orders)
{
    std::this_thread::sleep_for(std::chrono::microseconds(3000 + orders.size()));
}

void addOrder(int id)
{
    std::unique_lock lock(bookLock);
    book.push_back(id);
    if (book.size() % 16 != 0)
        return;
#ifdef FIXED
    const std::vector<int> copy = book;
    lock.unlock();
    saveBook(copy);
#else
    saveBook(book);
#endif
}

void work(int worker)
{
    const char name[] = {'i', 'n', 'g', 'e', 's', 't', '-', static_cast<char>('0' + worker), 0};
    pthread_setname_np(pthread_self(), name);
    for (int id = worker * 100; id < worker * 100 + 32; ++id) {
        addOrder(id + parseOrder(id, id == 217 ? 3000 : 100));
        std::this_thread::sleep_for(std::chrono::microseconds(300));
    }
}

int main()
{
    std::vector<std::jthread> workers;
    for (int worker = 0; worker < 4; ++worker)
        workers.emplace_back(work, worker);
}
