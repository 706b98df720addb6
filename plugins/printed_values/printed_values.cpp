// Lists the numbers of trace_printk and of markers. They stay in the file, and are read again for each scope.

#include "model/document/document.h"
#include "model/kernel/printed_reader.h"
#include "model/results/task_columns.h"

namespace tracefin {
namespace {

constexpr const char* kPrintedValuesTable = "printed_values";

void writeValues(const Document& document, const PrintedReader& reader, const Scope& scope,
                 const TableSource::RowSink& sink)
{
    struct Number {
        Timestamp time;
        uint16_t tie;
        StreamId stream;
        Pid pid;
        const std::array<std::string, 3>* texts;
        Value value;
    };
    std::set<std::array<std::string, 3>> texts;
    std::vector<Number> numbers;
    reader.forEachEvent(scope.range, [&](const Event& event) {
        auto message = reader.read(event);
        for (PrintedField& field : message ? std::span(message->fields) : std::span<PrintedField>()) {
            if (numberIn(field.value))
                numbers.push_back(
                    {event.time, event.tie, event.stream, event.pid,
                     &*texts.insert({message->source, field.name, std::string(message->opening())}).first,
                     std::move(field.value)});
        }
    });
    std::ranges::stable_sort(numbers, {}, [](const Number& each) { return std::pair(each.time, each.tie); });
    for (const Number& each : numbers) {
        const auto cpu = document.trace().cpuOf(each.stream);
        const Place place{{each.time, each.time}, document.threads().find(each.pid, each.time, cpu), cpu};
        const auto& [source, name, opening] = *each.texts;
        if (scope.has(place))
            sink(rowWithTask({nanos(each.time), source, name, each.value, opening}, place,
                             document.threads()));
    }
}

/// Makes the reader's survey on every core, in the pass that the other analyses need anyway.
class PrintedAnalysis final : public Analysis {
public:
    void attach(const Document& document) override { m_reader = document.shared<PrintedReader>(); }
    Subscription subscription() const override
    {
        return {m_reader ? m_reader->types() : std::vector<TypeId>(), Subscription::Order::PerStream, false};
    }

    void consume(std::span<const Event* const> events) override
    {
        PrintedSurvey part;
        for (const Event* event : m_reader ? events : std::span<const Event* const>())
            m_reader->addTo(part, *event);
        const std::scoped_lock lock(m_mutex);
        m_survey.merge(std::move(part));
    }

    Results finish(const Document& document) override
    {
        if (!m_reader)
            return {};
        m_reader->adopt(std::move(m_survey));
        Results results;
        if (m_reader->survey().hasNumbers)
            results.tables[kPrintedValuesTable] = {
                std::bind_front(writeValues, std::cref(document), std::cref(*m_reader))};
        return results;
    }

private:
    std::shared_ptr<const PrintedReader> m_reader;
    std::mutex m_mutex;
    PrintedSurvey m_survey;
};

} // namespace

Plugin printedValuesPlugin()
{
    return {.name = "printed_values",
            .description = "The numbers in trace_printk and in markers",
            .needs = {"printed"},
            .tables = {{.name = kPrintedValuesTable,
                        .title = "Printed values",
                        .description = "a number in a trace_printk or a marker",
                        .columns = withTaskColumns({{"ts_ns", "Time", Column::Time},
                                                    {"source", "Source", Column::Text, Column::Role::Key},
                                                    {"name", "Name", Column::Text},
                                                    {"value", "Value", Column::Real},
                                                    {"message", "Message starts with", Column::Text}}),
                        .rowKind = TableInfo::RowKind::ThreadOccurrence,
                        .tabOrder = 25}},
            .start = [](const Recording&) { return std::make_unique<PrintedAnalysis>(); }};
}

} // namespace tracefin
