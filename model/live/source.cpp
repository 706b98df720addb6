#include "model/live/source.h"

#include "model/base/failure.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace tracefin::live {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostQueued = 32 << 20;
constexpr size_t kMostAtOnce = 256 << 10;
constexpr int kPollMs = 40;
/// How long a recorder that was asked to stop may stay silent.
constexpr Duration kPatience = 3s;

struct stat statusOf(const File& file)
{
    struct stat status{};
    fstat(file.descriptor(), &status);
    return status;
}

/// A named pipe would otherwise block until it has a writer, and trace_pipe until there is an event.
std::shared_ptr<File> openWithoutWaiting(const std::string& path)
{
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    // The second attempt words the error.
    return descriptor >= 0 ? std::make_shared<File>(descriptor) : File::open(path);
}

} // namespace

Source::Source(std::string path)
    : m_path(std::move(path)),
      m_file(m_path == "-" ? File::inherited(STDIN_FILENO) : openWithoutWaiting(m_path)),
      m_grows(m_path != "-" && S_ISREG(statusOf(*m_file).st_mode))
{
    if (S_ISDIR(statusOf(*m_file).st_mode))
        throw Failure("it is a directory. Only a text file, a pipe or the recorder can be followed.");
    m_thread = std::jthread(std::bind_front(&Source::run, this));
}

Source::Source(std::unique_ptr<RecorderProcess> recorder)
    : m_recorder(std::move(recorder)),
      m_file(m_recorder->stream()),
      m_thread(std::bind_front(&Source::run, this))
{
}

Source::Delivery Source::take(size_t size)
{
    const std::scoped_lock lock(m_mutex);
    Delivery all;
    while (!m_queue.empty() && all.bytes.size() < size &&
           (all.bytes.empty() || !m_queue.front().followsLoss)) {
        Delivery& next = m_queue.front();
        all.followsLoss |= std::exchange(next.followsLoss, false);
        std::ranges::move(std::exchange(next.messages, {}), std::back_inserter(all.messages));
        const size_t part = std::min(next.bytes.size(), size - all.bytes.size());
        all.bytes.append(next.bytes, 0, part);
        if (!next.bytes.erase(0, part).empty())
            break;
        all.isLast = next.isLast;
        all.failure = std::move(next.failure);
        m_queue.pop_front();
    }
    m_queuedBytes -= all.bytes.size();
    m_hasRoom.notify_one();
    return all;
}

void Source::push(Delivery delivery, const std::stop_token& abandoned)
{
    std::unique_lock lock(m_mutex);
    m_queuedBytes += delivery.bytes.size();
    m_queue.push_back(std::move(delivery));
    if (m_queuedBytes >= kMostQueued)
        m_wasHeldBack = true;
    m_hasRoom.wait(lock, abandoned, [this] { return m_queuedBytes < kMostQueued; });
}

void Source::run(const std::stop_token& abandoned)
{
    Delivery last{.isLast = true};
    try {
        readAll(abandoned);
        if (m_recorder && !abandoned.stop_requested())
            last.failure = m_recorder->awaitFailure();
    } catch (const std::exception& failure) {
        last.failure = failure.what();
    }
    push(std::move(last), abandoned);
}

void Source::readAll(const std::stop_token& abandoned)
{
    std::string bytes(kMostAtOnce, '\0');
    bool isOpen = true;
    for (auto lastHeard = Clock::now(); !abandoned.stop_requested() && (m_recorder || !m_isStopping);) {
        std::array<pollfd, 2> sources{{{isOpen ? m_file->descriptor() : -1, POLLIN},
                                       {m_recorder ? m_recorder->messageDescriptor() : -1, POLLIN}}};
        const auto& [data, messages] = sources;
        const bool isQuiet = poll(sources.data(), sources.size(), kPollMs) <= 0;
        // A command that the recorder has started may keep its messages open for ever.
        if (!isOpen && (isQuiet || Clock::now() - lastHeard > 1s))
            return;
        if (messages.revents)
            push({.messages = m_recorder->readMessages()}, abandoned);
        if (isOpen && (data.revents || !m_isStopping))
            lastHeard = Clock::now();
        if (m_recorder && m_isStopping) {
            m_recorder->askToStop();
            if (Clock::now() - lastHeard > kPatience) {
                m_recorder->insist();
                throw Failure("the recorder did not answer when it was asked to stop.");
            }
        }
        if (!data.revents)
            continue;

        const ssize_t count = read(data.fd, bytes.data(), bytes.size());
        if (count > 0)
            push({bytes.substr(0, static_cast<size_t>(count)), std::exchange(m_wasEmptied, false)},
                 abandoned);
        else if (count < 0 && errno != EAGAIN && errno != EINTR)
            throw Failure(std::string("cannot read it: ") + std::strerror(errno));
        else if (m_grows)
            followName();
        else
            isOpen = count < 0;
    }
}

void Source::followName()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(kPollMs));
    const struct stat own = statusOf(*m_file);
    const off_t position = lseek(m_file->descriptor(), 0, SEEK_CUR);
    // The files of tracefs always claim to be empty, and cannot seek.
    if (own.st_size < position)
        m_wasEmptied = lseek(m_file->descriptor(), 0, SEEK_SET) == 0;
    if (struct stat named{}; own.st_size == position && stat(m_path.c_str(), &named) == 0 &&
                             S_ISREG(named.st_mode) && named.st_ino != own.st_ino)
        m_file = openWithoutWaiting(m_path);
}

} // namespace tracefin::live
