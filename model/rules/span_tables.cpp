#include "model/base/statistics.h"
#include "model/results/task_columns.h"
#include "model/rules/found_spans.h"

namespace tracefin::rules {
namespace {

using Track = FoundSpans::Track;

struct Tables {
    std::shared_ptr<const FoundSpans> found;
    const ThreadTable& threads;

    bool isIn(const Scope& scope, const Span& span) const
    {
        const Origin& origin = found->origins[span.detail];
        return scope.range.contains(span.start) &&
               scope.has(
                   Place{span.range(),
                         scope.threads ? threads.find(origin.pid, span.start, origin.cpu) : std::nullopt,
                         origin.cpu});
    }

    template <typename Visit>
    void forEach(const Scope& scope, const Visit& visit) const
    {
        for (const Track& track : found->tracks) {
            track.spans.forEach(scope.range, [&](const Span& span) {
                if (isIn(scope, span))
                    visit(track, span);
            });
        }
    }

    const std::string& trackName(const Track& track) const { return found->trackNames.texts()[track.name]; }
    const std::string& label(const Span& span) const
    {
        return found->labels.texts()[FoundSpans::nameIn(span.label)];
    }

    void writeSpans(const Scope& scope, const TableSource::RowSink& sink) const
    {
        std::vector<std::pair<Span, const Track*>> all;
        forEach(scope, [&](const Track& track, const Span& span) { all.emplace_back(span, &track); });
        std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first.start; });
        for (const auto& [span, track] : all) {
            TableRow row =
                rowWithTask({nanos(span.start), nanos(span.duration), trackName(*track), label(span)},
                            found->placeOf(*track, span, threads), threads);
            if (FoundSpans::crossesLoss(span.label))
                row.cells[1] = std::monostate();
            sink(std::move(row));
        }
    }

    struct Tally {
        std::vector<Duration> durations;
        Duration total{};
        Span longest{.duration = -1ns};
        const Track* longestTrack = nullptr;
        int64_t incomplete = 0;
    };
    using Names = std::pair<uint32_t, uint32_t>;

    std::map<Names, Tally> talliesIn(const Scope& scope) const
    {
        std::map<Names, Tally> tallies;
        forEach(scope, [&](const Track& track, const Span& span) {
            Tally& tally = tallies[{track.name, FoundSpans::nameIn(span.label)}];
            if (FoundSpans::crossesLoss(span.label)) {
                ++tally.incomplete;
                return;
            }
            addUp(tally.total, tally.durations.emplace_back(span.duration));
            if (span.duration > tally.longest.duration)
                std::tie(tally.longest, tally.longestTrack) = std::pair(span, &track);
        });
        for (const auto& [names, starts] : found->unended) {
            if (const auto count =
                    std::ranges::count_if(starts, [&](const Span& each) { return isIn(scope, each); }))
                tallies[names].incomplete += count;
        }
        return tallies;
    }

    TableRow summaryRow(Names names, Tally& tally) const
    {
        TableRow row{{found->trackNames.texts()[names.first], found->labels.texts()[names.second],
                      std::ssize(tally.durations), nanos(tally.total)}};
        for (const double percent : {0, 50, 99, 100}) {
            row.cells.emplace_back();
            if (tally.longestTrack)
                row.cells.back() = nanos(percentile(tally.durations, percent));
        }
        row.cells.emplace_back(tally.incomplete);
        if (tally.longestTrack)
            row.place = found->placeOf(*tally.longestTrack, tally.longest, threads);
        return row;
    }

    void writeSummary(const Scope& scope, const TableSource::RowSink& sink) const
    {
        std::multimap<Duration, TableRow, std::greater<>> byTotal;
        for (auto& [names, tally] : talliesIn(scope))
            byTotal.emplace(tally.total, summaryRow(names, tally));
        for (auto& [total, row] : byTotal)
            sink(std::move(row));
    }

    void writeSamples(const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) const
    {
        forEach(scope, [&](const Track& track, const Span& span) {
            const bool isWanted = !row || (std::get<std::string>(row->cells[0]) == trackName(track) &&
                                           std::get<std::string>(row->cells[1]) == label(span));
            const Origin& origin = found->origins[span.detail];
            if (isWanted && !FoundSpans::crossesLoss(span.label))
                sink({span.range(), threads.find(origin.pid, span.start, origin.cpu), origin.cpu});
        });
    }
};

} // namespace

std::vector<TableInfo> spanTableInfos(const Rule& rule)
{
    const Column track{"track", "Track", Column::Text};
    const Column label{"label", "Label", Column::Text, Column::Role::Key};
    const bool isInstant = rule.kind == Rule::Kind::Instant;
    std::vector<TableInfo> tables{
        {rule.name, rule.isListed ? rule.title : "", rule.title + (isInstant ? ": an event" : ": a span"),
         withTaskColumns(
             {{"ts_ns", "Time", Column::Time}, {"duration_ns", "Duration", Column::Length}, track, label})}};
    if (isInstant)
        return tables;
    tables.push_back({rule.name + "_summary",
                      !rule.isSummarised ? ""
                      : rule.isListed    ? rule.title + " summary"
                                         : rule.title,
                      rule.title + ": the spans of one track and label",
                      {track,
                       label,
                       {"count", "Count"},
                       {"total_ns", "Total", Column::Length},
                       {"min_ns", "Minimum", Column::Length},
                       {"median_ns", "Median", Column::Length},
                       {"p99_ns", "99%", Column::Length},
                       {"max_ns", "Maximum", Column::Length},
                       {"incomplete", "Incomplete"}}});
    return tables;
}

std::map<std::string, TableSource> spanTables(const std::shared_ptr<const FoundSpans>& found,
                                              const ThreadTable& threads)
{
    const Tables tables{found, threads};
    const Rule& rule = found->binding.rule;
    std::map<std::string, TableSource> sources{{rule.name, {std::bind_front(&Tables::writeSpans, tables)}}};
    if (rule.kind == Rule::Kind::Span)
        sources[rule.name + "_summary"] = {std::bind_front(&Tables::writeSummary, tables),
                                           std::bind_front(&Tables::writeSamples, tables), "spans"};
    return sources;
}

} // namespace tracefin::rules
