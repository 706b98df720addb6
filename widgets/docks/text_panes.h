#pragma once

#include <QTextBrowser>

namespace tracefin {

class Session;

/// A page of rich text that is written anew whenever the selection or the theme changes.
class TextPane : public QTextBrowser {
public:
    TextPane(Session& session, const QString& name);

    QSize sizeHint() const override { return {275, 280}; }

protected:
    virtual QString html() const = 0;
    void refresh() { setHtml(html()); }
    void changeEvent(QEvent* event) override;

    Session& m_session;
};

/// The cause of the selected delay, in a sentence and as a split.
class WhyPane : public TextPane {
    Q_OBJECT

public:
    explicit WhyPane(Session& session);

private:
    QString html() const override;
    void follow(const QUrl& link);
};

/// The fields of what is selected.
class DetailsPane : public TextPane {
    Q_OBJECT

public:
    explicit DetailsPane(Session& session);

private:
    QString html() const override;
    void follow(const QUrl& link);
    void contextMenuEvent(QContextMenuEvent* event) override;
    void showFieldMenu(const QString& link, const QPoint& point);
};

} // namespace tracefin
