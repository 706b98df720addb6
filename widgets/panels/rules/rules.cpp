// "Plot" and "Pair" in the context menu of an event.

#include "model/base/text.h"
#include "model/rules/draft.h"
#include "model/rules/rule_plugin.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/panels/rules/rule_choices.h"
#include "widgets/panels/rules/rule_dialog.h"
#include "widgets/session/session.h"

#include <QMenuBar>

namespace tracefin {
namespace {

using namespace rules;

class RuleMaker final : public QObject {
public:
    RuleMaker(QWidget& window, Session& session) : QObject(&window), m_window(window), m_session(session)
    {
        connect(&session, &Session::eventMenuOpening, this, &RuleMaker::extendMenu);
        connect(&session, &Session::tracesChanged, this, &RuleMaker::showOutcome);
        connect(&session, &Session::tracesChanged, this, [this] {
            // A snapshot has the plugins of the one before it.
            if (m_session.carrying())
                m_known = {m_session.traces().front().document};
        });
        connect(&session, &Session::tracesChanged, this, &RuleMaker::applySaved, Qt::QueuedConnection);
    }

private:
    void extendMenu(QMenu* menu, const EventRef& event, const std::string& field)
    {
        const auto document = m_session.traces()[event.part].document;
        const EventHandle example = m_session.rows().events().read(event);
        const RuleSubject subject{document, kindOf(*document, *example)};
        const auto numbers = numericFields(*document, *example);
        const auto addPlot = [&](const QString& text, const std::string& chosen) {
            return menu->addAction(text, this, [=, this] {
                ask(RuleDialog::tr("Plot a Field of %1"), subject,
                    [&](RuleDialog* dialog) { offerPlot(dialog, subject, numbers, chosen); });
            });
        };
        // A message has few numbers, and no columns of their own to click on.
        constexpr size_t kMostEntries = 6;
        if (!subject.kind.type && !numbers.empty() && numbers.size() <= kMostEntries) {
            for (const std::string& name : numbers)
                addPlot(RuleDialog::tr("Plot %1…").arg(menuText(name)), name);
        } else {
            addPlot(std::ranges::count(numbers, field) > 0 ? RuleDialog::tr("Plot %1…").arg(menuText(field))
                                                           : RuleDialog::tr("Plot a Field…"),
                    field)
                ->setEnabled(!numbers.empty());
        }
        menu->addAction(RuleDialog::tr("Pair with Another Event…"), this, [=, this] {
            ask(RuleDialog::tr("Pair %1 with Another Event"), subject,
                [&](RuleDialog* dialog) { offerPair(dialog, subject); });
        });
    }

    void ask(const QString& title, const RuleSubject& subject, const std::function<void(RuleDialog*)>& offer)
    {
        auto* dialog = new RuleDialog(title.arg(shown(subject.kind.trigger.events.front())),
                                      subject.document->plugins(), &m_window);
        dialog->confirmed = std::bind_front(&RuleMaker::run, this);
        offer(dialog);
        dialog->open();
    }

    void run(const std::vector<Rule>& rules, const QString& path)
    {
        for (const Rule& rule : rules) {
            for (const OpenTrace& trace : m_session.traces())
                trace.document->addPlugin(pluginOf(rule, Strictness::Events, {}));
            if (path.isEmpty())
                m_session.edit([&](Workspace& workspace) { workspace.rules.push_back(ruleText(rule)); });
            else
                m_saved[rule.name] = pluginOf(rule, Strictness::Fields, {});
        }
        m_awaited = rules.front().name;
        m_known.clear();
        for (const OpenTrace& trace : m_session.traces())
            m_known.insert(trace.document);
        m_session.reanalyse();
    }

    /// Scrolls to the new lane, or says why there is none.
    void showOutcome()
    {
        const std::string rule = std::exchange(m_awaited, {});
        if (rule.empty())
            return;
        for (const Document* document : m_session.documents()) {
            for (const std::string& warning : document->warnings()) {
                if (const auto reason = after(warning, "rule " + rule + ": "); !reason.empty())
                    Q_EMIT m_session.noticed(
                        RuleDialog::tr("The rule %1: %2").arg(shown(rule), shown(reason)));
            }
        }
        const auto lane = std::ranges::find_if(m_session.lanes(), [&](const ShownLane& each) {
            return (each.key.id + "/").find("rule/" + rule + "/") != std::string::npos;
        });
        if (lane != m_session.lanes().end())
            Q_EMIT m_session.laneWanted(LaneKey(lane->key));
    }

    /// The folder is read when the program starts, so traces that open later lack what was saved since.
    void applySaved()
    {
        bool isAnyNew = false;
        for (const OpenTrace& trace : m_session.traces()) {
            if (m_saved.empty() || trace.isPreview || !m_known.insert(trace.document).second)
                continue;
            for (const auto& [name, plugin] : m_saved)
                trace.document->addPlugin(plugin);
            isAnyNew = true;
        }
        if (isAnyNew)
            m_session.reanalyse();
    }

    QWidget& m_window;
    Session& m_session;
    std::map<std::string, Plugin> m_saved;
    /// The documents that have all of those.
    std::set<std::weak_ptr<Document>, std::owner_less<>> m_known;
    std::string m_awaited;
};

} // namespace

PanelType rulesPanel()
{
    return {.install = [](QMenuBar& menus, Session& session) { new RuleMaker(*menus.window(), session); }};
}

} // namespace tracefin
