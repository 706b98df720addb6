#pragma once

#include "model/query/instances.h"
#include "widgets/session/session.h"

#include <QWidget>

class QLabel;

namespace tracefin {

class ResultView;

/// What is behind one sum, the worst first. Whichever row becomes the current one is gone to.
class InstanceView : public QWidget {
    Q_OBJECT

public:
    struct Request {
        size_t trace = 0;
        TableSource::ColumnSamples samples;
        InstanceQuery query;
        /// Whose they are: "openat".
        QString subject;
        /// Then the one that the query wants, or else the worst, is gone to.
        bool goesThere = true;
        bool takesFocus = false;
    };

    explicit InstanceView(Session& session, QWidget* parent = nullptr);

    /// It shows itself once the list is there. An empty list changes nothing.
    void list(const Request& request);
    void dismiss();
    QSize sizeHint() const override { return {300, 100}; }

private:
    void present(const Request& request, const Instances& found);
    void follow();

    Session& m_session;
    QLabel* m_title;
    ResultView* m_view;
    std::shared_ptr<const InstanceList> m_list;
    Background m_listing;
};

} // namespace tracefin
