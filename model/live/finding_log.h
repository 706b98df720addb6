#pragma once

// Remembers what the snapshots of a live trace have found, so that each finding is told once and outlives its
// events.
//
// Snapshots overlap, so most of them find the same incidents again. An incident is known if one of the same
// task or the same cause overlaps it. A new one is news if its cause is new, if that cause has been quiet for
// a while, or if it is far longer than the one that was told. Any other is counted as a repeat.

#include "model/document/document.h"

namespace tracefin::live {

class FindingLog {
public:
    struct Entry {
        /// The longest occurrence. Its ids are those of `threads`.
        Finding worst;
        ThreadTable threads;
        int64_t count = 0;
        /// When the last one ended.
        Timestamp latest;

        std::string cause;
        Duration longestTold{};
        int64_t untoldCount = 0;
        Timestamp toldAt;
        /// During `add`: the finding that it stands for. Two real-time tasks of one name are two findings.
        const Finding* row = nullptr;
    };

    /// Takes the incidents that end within `settled`, and returns the news. `findings` are those of `scope`.
    std::vector<Finding> add(const Document& document, const Scope& scope,
                             const std::vector<Finding>& findings, TimeRange settled);
    /// A sentence for each finding that has happened again, and has not been spoken of for a while.
    std::vector<std::string> takeRepeats(Timestamp now);
    /// No later snapshot will have incidents from before this time.
    void forgetIncidentsBefore(Timestamp time);

    /// The most important first.
    const std::vector<Entry>& entries() const { return m_entries; }
    /// The times that are worth keeping for them, the most important first.
    std::vector<TimeRange> surroundings() const;
    /// An entry's finding with the ids of another trace, and with its repeats.
    static Finding findingIn(const Entry& entry, const Document& document);

private:
    std::vector<Place> newIncidents(const Document& document, const Finding& finding, TimeRange settled);
    /// Returns what to tell, if it is news.
    std::optional<Finding> addIncidents(const Document& document, const Scope& scope, const Finding& folded,
                                        const std::vector<Place>& fresh);
    /// Returns whether it is news. A wait that does not end must be told of all the same.
    bool addOngoing(const Document& document, const Finding& finding);
    Entry& entryFor(const Finding& finding, const std::vector<Place>& incidents);

    std::vector<Entry> m_entries;
    /// By a task or a cause: the ends of its incidents, by their starts.
    std::map<std::string, std::map<Timestamp, Timestamp>> m_known;
    /// The starts of the incidents that were told of before they had ended.
    std::set<Timestamp> m_ongoing;
};

} // namespace tracefin::live
