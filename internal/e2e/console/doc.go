// Package console tests the owner's pages in a real browser, and the command's
// alerts and calendar. With FRONTDESK_SCREENSHOTS set to a folder, it saves a
// picture of each page there.
package console
