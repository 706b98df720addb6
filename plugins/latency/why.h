#pragma once

#include "plugins/latency/diagnosis.h"

namespace tracefin::latency {

/// Answers the questions about one trace. It does no work until the first of them.
class Why final : public Explainer {
public:
    explicit Why(const Document& document) : m_document(document) {}

    void prepare(Progress& progress) const override;
    std::optional<Explanation> worstDelay(const Scope& scope) const override;
    std::optional<Explanation> longestHoldUp(const Scope& scope) const override;
    std::optional<Explanation> delayAt(const Scope& scope, Timestamp time) const override;
    std::optional<Explanation> explain(const Place& place) const override;
    std::string coverage() const override;
    std::string blindSpots() const override;
    std::string priorityAt(ThreadId thread, Timestamp time) const override;
    std::vector<ThreadLoad> loads(const Scope& scope) const override;
    std::vector<Link> wakeupsBy(const Place& place) const override;

    std::vector<Finding> findings(const Scope& scope) const;
    const CauseInputs& inputs() const;

private:
    const CauseInputs& inputs(Progress& progress) const;
    std::shared_ptr<const Survey> survey(const Scope& scope, Progress& progress) const;
    /// Of the longest delays in the scope, that for which `measure` is the largest.
    std::optional<Explanation> largest(const Scope& scope, Duration (*measure)(const Diagnosis&)) const;

    const Document& m_document;
    mutable std::mutex m_inputsMutex;
    mutable std::unique_ptr<const CauseInputs> m_inputs;
    mutable std::mutex m_surveyMutex;
    mutable std::shared_ptr<const Survey> m_wholeSurvey;
};

} // namespace tracefin::latency
