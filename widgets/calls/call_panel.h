#pragma once

#include "model/calls/call_tree.h"
#include "widgets/session/session.h"

#include <QWidget>

class QAbstractButton;
class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLineEdit;

namespace tracefin {

class SymbolBar;

/// What the panels about calls share: a bar with the source and the call filters, which are the same in all
/// of them and in the lanes, and a `refresh` that comes only while the panel can be seen.
class CallPanel : public QWidget {
    Q_OBJECT

public:
    static bool hasCalls(const Session& session);

protected:
    explicit CallPanel(Session& session);

    /// `calls()` is null if no trace has any.
    virtual void refresh() = 0;

    Session& session() const { return m_session; }
    size_t trace() const { return m_trace; }
    std::shared_ptr<const Document> document() const { return m_session.traces()[m_trace].document; }
    const std::shared_ptr<const Calls>& calls() const { return m_calls; }
    CallQuery query() const { return {m_session.scope(m_trace), m_calls->view()}; }

    /// For more controls, after the filters.
    QBoxLayout& bar() const { return *m_bar; }
    void setBody(QWidget* body);
    /// Shows and hides `relatives`, which would crowd a small window.
    QAbstractButton& addCallersButton(QWidget& relatives);
    /// See addCallActions.
    void showMenu(FunctionId function, const QPoint& globalPosition);

    void showEvent(QShowEvent* event) override;

private:
    void adoptTraces();
    void refreshIfVisible();
    void applyTypedFilter();
    void chooseSource(int index);
    void setView(const CallView& view);

    Session& m_session;
    size_t m_trace = 0;
    std::shared_ptr<const Calls> m_calls;
    bool m_isStale = true;

    QBoxLayout* m_bar;
    QComboBox* m_sources;
    QLineEdit* m_filter;
    QCheckBox* m_idle;
    QCheckBox* m_mine;
    SymbolBar* m_symbols;
};

} // namespace tracefin
